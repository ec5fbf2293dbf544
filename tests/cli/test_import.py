def test_the_workflow_is_printed_ready_to_check_and_what_was_left_out_is_named_apart(portal, tmp_path):
    source = tmp_path / "fête.yml"
    source.write_text("name: {'#type': textfield}\nsigned: {'#type': webform_signature}\n")
    result = portal.run("import", source)
    assert "“signed” was left out" in result.stderr
    (workflow := tmp_path / "workflow.yaml").write_text(result.stdout)
    portal.run("check", workflow)


def test_a_missing_file_is_named(portal, tmp_path):
    assert "absent.xlsx cannot be read" in portal.run("import", tmp_path / "absent.xlsx", exit=1).stderr
