"""The designer's pages, as a browser without JavaScript uses them."""

import io
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from portal.assets import EXAMPLES
from portal.designer import drafts
from portal.loader import load_workflow
from portal.services.actors import COMMAND_LINE
from portal.services.appointments.editing import create_sample_calendars
from portal.services.sites import forget_sites, site_by_slug
from portal.services.tables.changing import create_from_samples
from tests.designer.importers.test_xlsform import workbook

LEAVE = """\
# Kept in git
format: 1
key: leave
title: {en: Leave, fr: Congé}   # short on purpose
start: request
applicant: request.email
steps:
  request:
    form:
      # Who asks
      - {name: email, type: email, label: {en: Email, fr: Courriel}}
      - {name: days, type: integer, label: {en: Days}}
      - {name: code, pattern: '[A-Z]+', required: false}  # payroll
    next: boss

  # The manager decides
  boss:
    title: {en: Manager, fr: Responsable}
    assign: {email: bo@example.org}
    show: [request.days]
    outcomes: [approve, reject]
    timeouts: {after: 3d, do: remind}
    next:
      - {to: refused, when: boss.outcome == "reject" or request.days > 30}
      - {to: accepted, else: true}
  accepted: {status: Accepted}
  refused:
# The end
"""
ROOT = "/admin/design/leave"


@pytest.fixture
def clerk(portal):
    """Opens pages of the published workflow above, as someone who may design it and do nothing else."""
    portal.publish(LEAVE)
    portal.grant("clerk", "design", "leave")
    client = portal.signed_in("clerk")
    return lambda path="": portal.open(path if path.startswith(("/admin", "/f/")) else ROOT + path, client)


@pytest.fixture
def admin(portal):
    client = portal.signed_in("admin")
    return lambda path="": portal.open(path if path.startswith("/admin") else ROOT + path, client)


def source_of(designer):
    return designer("/source?download=yes").response.text


def upload(designer, name, content):
    return designer("/admin/design").press("Import the file", file=(io.BytesIO(content), name))


def test_a_designer_reaches_only_the_workflows_given_to_them(portal, clerk):
    portal.publish(LEAVE.replace("key: leave", "key: payroll"))
    assert "payroll" not in clerk("/admin/design").text
    for page in ("", "/steps", "/source", "/try", "/publish", "/history", "/preview/request/en"):
        assert clerk(f"/admin/design/payroll{page}").status == 404
    assert portal.open(ROOT, portal.signed_in("porter")).status == 403

    page = clerk("/source").press("Save", source=LEAVE.replace("key: leave", "key: payroll"))
    assert "cannot be changed" in page.text
    assert clerk("/publish").url.endswith("/source")
    copy = upload(clerk, "payroll.yaml", LEAVE.replace("key: leave", "key: payroll").encode())
    assert copy.url.endswith("/payroll-2")


def test_another_tenant_has_drafts_of_its_own(portal, clerk):
    clerk("/settings").press("Save", **{"title.en": "Holiday"})
    portal.run("tenants", "add", "lyon", "--name", "Lyon")
    with portal.context():
        forget_sites()
        lyon = site_by_slug("lyon")
        assert not drafts.find_draft(lyon, "leave") and not drafts.keys_in_use(lyon)
    assert "/sign-in" in clerk("/admin/design").fetch(f"/org/lyon{ROOT}/source").url


def test_a_designer_keeps_the_right_to_what_they_publish(clerk):
    page = clerk("/admin/design").press("Create the workflow", **{"title.en": "Parking permit"})
    assert "Version 1 is live" in page.click("Publish").press("Publish version 1").text
    assert clerk("/f/parking-permit").status == 200


@pytest.mark.parametrize(
    ("old", "new", "right", "refusal"),
    [
        ("start:", "retention: 1d\nstart:", ("operate", "leave"), "deletes cases"),
        ("{status: Accepted}", "{workflow: pay}", ("design", "pay"), "may not start cases of “pay”"),
    ],
)
def test_designing_alone_neither_deletes_cases_nor_starts_another_workflows(portal, clerk, old, new, right, refusal):
    portal.publish("start: ask\nsteps: {ask: {form: [{name: iban}]}}", "pay")
    clerk("/source").press("Save", source=LEAVE.replace(old, new))
    assert refusal in clerk("/publish").press("Publish version 2").text
    portal.grant("clerk", *right)
    assert "Version 2 is live" in clerk("/publish").press("Publish version 2").text


@pytest.mark.parametrize("example", [file.stem for file in EXAMPLES.glob("*.yaml")])
def test_an_example_is_copied_and_every_step_and_form_of_it_opens(portal, admin, example):
    workflow = load_workflow((EXAMPLES / f"{example}.yaml").read_bytes())
    page = admin("/admin/design").press("Copy the example", example=workflow.key)
    for name, step in workflow.steps.items():
        for path in [f"steps/{name}", *([f"forms/{name}?field=0", f"preview/{name}/fr"] if step.task else [])]:
            assert page.client.get(f"/admin/design/{workflow.key}/{path}").status_code == 200
    for number in range(len(workflow.scenarios.listed() if workflow.scenarios else ())):
        assert "does not allow" not in admin(f"/admin/design/{workflow.key}/try?scenario={number}").text
    with portal.context():
        create_from_samples(portal.site, workflow, COMMAND_LINE)
        create_sample_calendars(portal.site, workflow, COMMAND_LINE)
    assert "Version 1 is live" in page.click("Publish").press("Publish version 1").text


def test_an_upload_lists_what_it_could_not_carry_over(admin):
    rows = [("type", "name", "label"), ("text", "who", "Your name"), ("geopoint", "place", "Where")]
    page = upload(admin, "survey.xlsx", workbook(survey=rows))
    assert "Your name" in page.text
    assert "place" in page.soup.select_one("details.notice").text
    refused = upload(admin, "photo.yaml", b"\x89PNG\r\n\x1a\n\x00\x00")
    assert refused.status == 422
    assert refused.soup.select_one("#refusal")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_workflow_saved_on_windows_uploads_like_a_clean_one(admin, encoding):
    upload(admin, "leave.yaml", LEAVE.replace("\n", "\r\n").encode(encoding))
    assert source_of(admin) == LEAVE


PANELS = [
    "/settings",
    "/translations?all=yes",
    *(f"/forms/request?field={number}" for number in range(3)),
    *(f"/steps/{name}" for name in ("request", "boss", "accepted", "refused")),
    *("/steps/request?route=0", "/steps/boss?route=0", "/steps/boss?route=1", "/steps/boss?deadline=0"),
    "/source",
]


def test_saving_every_page_as_it_was_shown_changes_no_byte(clerk):
    for panel in PANELS:
        assert clerk(panel).press("Save").status == 200, panel
    assert source_of(clerk) == LEAVE


@settings(max_examples=6, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(label=st.text("aé😀 :#-,[]}'\"\\&*!|>%@?<", min_size=1, max_size=12).map(str.strip).filter(bool))
def test_a_text_typed_in_a_page_changes_one_line_of_the_source_and_comes_back_as_typed(clerk, label):
    clerk("/source").press("Save", source=LEAVE)
    clerk("/forms/request?field=1").press("Save", **{"label.fr": label})
    clerk("/source").press("Save")
    lines = zip(LEAVE.splitlines(), source_of(clerk).splitlines(), strict=True)
    assert [old for old, new in lines if old != new] == ["      - {name: days, type: integer, label: {en: Days}}"]
    assert clerk("/forms/request?field=1").soup.find(id="c-label.fr")["value"] == label


def test_what_its_control_cannot_hold_is_shown_as_source_and_kept(clerk):
    clerk("/source").press("Save", source=LEAVE.replace("'[A-Z]+'", '"[A-Z]+\\n"'))
    page = clerk("/forms/request?field=2")
    assert "pattern" in page.soup.select_one("pre").text
    page.press("Save", **{"hint.en": "On your payslip"})
    assert 'pattern: "[A-Z]+\\n"' in source_of(clerk)


def test_questions_are_added_moved_copied_retyped_and_removed(clerk):
    def names():
        return list(load_workflow(source_of(clerk)).steps["request"].fields)

    page = clerk().press("Add to the form", **{"new.label.en": "Reason", "new.type": "textarea"})
    page = page.press("Save", type="choice").press("Duplicate")
    assert names() == ["email", "days", "code", "reason", "reason_2"]
    page = page.press("↑", _do="up:4").press("↑", _do="drop:0:2")
    assert names() == ["days", "code", "email", "reason_2", "reason"]
    clerk("/forms/request?field=1").press("Delete")
    page = clerk().press("Add to the form", **{"new.label.en": "Children", "new.type": "group"})
    clerk("/forms/request?field=3").press("Move", place="4")
    assert names() == ["days", "email", "reason_2", "children"]
    assert "Option 1" in clerk("/preview/request/en").text


def test_a_change_that_would_break_the_workflow_is_refused_with_what_was_typed(clerk):
    page = clerk("/forms/request?field=1").press("Delete")
    assert (page.status, "Manager" in page.soup.select_one("#refusal").text) == (422, True)
    page = clerk("/steps/boss").press("Save", **{"assign.email": "bo@", "title.en": "Boss"})
    assert "bo@ is not an email address" in page.text
    assert page.soup.find(id="c-title.en")["value"] == "Boss"
    assert source_of(clerk) == LEAVE


def test_renaming_rewrites_every_use_and_undo_takes_it_back(clerk):
    clerk("/forms/request?field=1").press("Rename", name="length")
    page = clerk("/steps/boss").press("Rename", name="manager")
    assert page.press("Undo", page="nowhere").status == 400
    assert source_of(clerk) == LEAVE.replace("boss", "manager").replace("days", "length") + (
        "# renamed request.days to request.length\n# renamed boss to manager\n"
    )
    page = page.press("Undo").press("Undo")
    assert source_of(clerk) == LEAVE
    assert page.soup.select_one("#undo button[disabled]")


def test_a_route_is_built_from_menus(clerk):
    clause = {"when.0.subject": "request.days", "when.0.test": "<=", "when.0.value": "0,5"}
    page = clerk("/steps/request").click("Add a route").press("Add", to="accepted", **clause)
    assert "{to: accepted, when: request.days <= 0.5}" in source_of(clerk)
    page.click("0.5").press("Delete")
    assert [flow.to for flow in load_workflow(source_of(clerk)).steps["request"].flows] == ["boss"]


def test_the_translations_page_asks_for_what_is_missing(clerk):
    page = clerk("/translations")
    [blank] = [tag["name"] for tag in page.soup.select("#settings input[lang]") if not tag["value"]]
    page.press("Save", **{blank: "Jours"})
    assert source_of(clerk) == LEAVE.replace("{en: Days}", "{en: Days, fr: Jours}")


def test_two_people_who_change_different_things_both_keep_their_change(clerk, admin):
    mine = clerk("/forms/request?field=1")
    admin("/forms/request").press("↑", _do="up:0")
    admin("/steps/boss").press("Save", **{"title.en": "Boss"})
    page = mine.press("Save", **{"label.fr": "Jours"})
    assert "admin@example.org changed this draft meanwhile" in page.text
    assert source_of(clerk) == LEAVE.replace("en: Manager", "en: Boss").replace("{en: Days}", "{en: Days, fr: Jours}")


def test_two_people_who_change_the_same_thing_are_made_to_choose(clerk, admin):
    mine = clerk("/steps/boss")
    admin("/steps/boss").press("Save", **{"title.en": "Boss"})
    page = mine.press("Save", **{"title.en": "Chief"})
    assert page.status == 409
    assert "en: Boss" in source_of(clerk)
    assert "Choose one of the two" in page.press("Save these choices").text
    admin("/settings").press("Save", **{"title.en": "Holiday"})
    assert "Chief" in page.press("Save these choices", **{"keep.0": "mine"}).text
    assert source_of(clerk) == LEAVE.replace("en: Manager", "en: Chief").replace("en: Leave", "en: Holiday")


@pytest.mark.every_database
def test_a_saving_that_slips_in_between_reading_and_writing_is_not_lost(clerk, admin, monkeypatch):
    mine, theirs, write = clerk("/steps/boss"), admin("/settings"), drafts.write

    def let_them_save_first(*arguments):
        monkeypatch.setattr(drafts, "write", write)
        with ThreadPoolExecutor() as elsewhere:
            elsewhere.submit(theirs.press, "Save", **{"title.en": "Holiday"}).result()
        write(*arguments)

    monkeypatch.setattr(drafts, "write", let_them_save_first)
    mine.press("Save", **{"title.en": "Chief"})
    assert source_of(clerk) == LEAVE.replace("en: Manager", "en: Chief").replace("en: Leave", "en: Holiday")
    assert "Holiday leave · Changed by clerk@example.org" in clerk("/admin/design").text


def test_a_source_with_errors_is_kept_and_the_errors_name_their_lines(clerk):
    broken = LEAVE.replace("next: boss", "next: bos")
    page = clerk("/source").press("Save", source=broken.replace("\n", "\r\n"))
    assert "Line 14 There is no step “bos”" in page.text
    assert source_of(clerk) == broken
    assert clerk("/steps").url.endswith("/source")


def test_a_role_that_nobody_has_is_pointed_out_on_its_step(clerk):
    page = clerk("/steps/boss").press("Save", assign="role", **{"assign.role": "managers"})
    assert "Nobody has the role “managers”" in page.soup.find(id="findings").text
    assert page.soup.select_one(".is-warning")["data-step"] == "boss"


def test_the_preview_checks_answers_and_starts_no_case(portal, clerk):
    preview = clerk("/preview/request/fr")
    assert preview.post(email="ada@example.org", days="x").soup.select_one(".error-summary")
    assert preview.post(email="ada@example.org", days="2").soup.select_one(".notice.success")
    assert not portal.cases()


def test_a_trial_shows_mail_moves_the_clock_stores_nothing_and_guards_publishing(portal, clerk):
    page = clerk("/try").press("Send", email="ada@example.org", days="x")
    assert page.soup.select_one(".error-summary")
    page = page.press("Send", days="2")
    assert "You are playing: bo@example.org" in page.text
    assert "ada@example.org" not in page.soup.select_one("[aria-labelledby=turn]").text
    page = page.press("Go to the next deadline")
    assert "Reminder – Your answer is needed" in page.text
    page = page.press("Reject").press("One move back").press("Approve")
    assert "The applicant sees “Accepted”" in page.text
    assert "Passes Short leave" in page.press("Save this trial", name="Short leave").text
    assert not portal.cases() and not portal.mail()

    seen = clerk("/publish")
    clerk("/steps/boss?route=1").press("Save", to="refused")
    assert "has changed since" in seen.press("Publish version 2").text
    page = clerk("/publish")
    assert "Fails Short leave" in page.text
    insisted = page.client.post(page.url, data=page.values | {"over": "1"})
    assert "the scenario “Short leave” fails" in insisted.text


def test_a_trial_shows_the_documents_that_it_makes(clerk):
    letter = "{document: {title: Your leave, body: 'You have **{{ request.days }}** days.'}}"
    clerk("/source").press("Save", source=LEAVE.replace("{status: Accepted}", letter))
    page = clerk("/try").press("Send", email="ada@example.org", days="2").press("Approve")
    assert [each.text.strip() for each in page.soup.select(".letter .body")] == ["You have 2 days."]


def test_a_trial_offers_a_child_cases_outcomes_in_the_readers_language(clerk):
    clerk("/source").press("Save", source=LEAVE.replace("{status: Accepted}", "{workflow: payroll}"))
    page = clerk("/try?lang=fr").press("Envoyer", email="ada@example.org", days="2").press("Valider")
    assert "annulé" in page.soup.select_one("[value='finish:cancelled']").text


@pytest.mark.parametrize("run", ["[", "{moves: [{answer: nowhere}]}", "{now: never}", "{moves: 3}"])
def test_a_trial_that_cannot_be_replayed_says_why(clerk, run):
    page = clerk("/try").press("Send", _run=run)
    assert page.soup.select_one(".notice.warning") or page.status == 422


def test_cases_are_not_moved_to_a_version_that_the_page_did_not_name(portal, clerk, admin):
    portal.start("leave", email="ada@example.org", days="2")
    admin("/forms/request?field=1").press("Save", **{"label.en": "Days off"})
    stale = admin("/publish").press("Publish version 2")
    admin("/forms/request?field=1").press("Save", **{"label.en": "Days away"})
    admin("/publish").press("Publish version 3")

    page = stale.press("Move them to version 2")
    assert "Another version was published meanwhile" in page.text and portal.case()["version"] == 1
    assert "1 case was moved" in page.press("Move them to version 3").text


def test_publishing_shows_the_difference_then_offers_to_move_running_cases(portal, clerk, admin):
    portal.start("leave", email="ada@example.org", days="2")
    clerk("/steps/boss").press("Rename", name="manager")
    clerk("/forms/request?field=1").press("Save", **{"label.en": "Days off"})
    page = clerk("/publish")
    assert "Days off: Label Days → Days off" in page.text
    assert "1 running case stays on an older version" in page.text

    page = page.press("Publish version 2")
    assert "Only someone who may also operate" in page.text
    assert page.press("Close the form", _do="migrate").status == 403
    assert "has no step “Manager”" in admin("/history").press("Move them", **{"instead.boss": "-"}).text
    assert "1 case was moved" in admin("/history").press("Move them").text
    portal.answer("bo", "approve")
    assert (portal.case()["version"], portal.case()["status"]) == (2, "Accepted")

    page = clerk("/history").press("Go back to version 1").press("Publish version 3")
    assert source_of(clerk) == LEAVE
    page = page.press("Close the form")
    assert not portal.open("/f/leave").soup.select("#answers")
    page.press("Reopen the form")
    portal.start("leave", email="cy@example.org", days="1")


def test_a_draft_follows_the_command_line_until_it_is_changed(portal, clerk):
    portal.publish(LEAVE + "# Second\n")
    assert source_of(clerk).endswith("# Second\n")
    seen = clerk("/settings").press("Save", **{"title.en": "Holiday"}).click("Publish")
    portal.publish(LEAVE + "# Third\n")
    page = seen.press("Publish version 3")
    assert "Another version was published meanwhile" in page.text
    assert "Version 3 was published from elsewhere" in page.text


def test_a_draft_can_change_its_address_or_be_deleted_until_it_is_published(clerk):
    page = clerk("/admin/design").press("Create the workflow", **{"title.fr": "Éphémère"}).click("Settings")
    assert "already in use" in page.press("Use this address", key="Leave").text
    page = page.press("Use this address", key="Fête d’été")
    assert page.url.endswith("/fete-d-ete/settings")
    assert "Éphémère" not in page.press("Delete it for good").text
    for forbidden in ("delete", "readdress"):
        assert clerk("/settings").press("Save", _do=forbidden, key="other").status == 409


def test_options_are_stored_under_names_made_from_their_labels(clerk):
    page = clerk().press("Add to the form", **{"new.label.en": "Kind", "new.type": "choice"})
    page = page.press("Save", **{"options.0.fr": "Congé payé", "options.2.en": "Unpaid"})
    page.press("Save", **{"options.0.en": "Paid", "options.2.en": "Unpaid"})
    assert list(load_workflow(source_of(clerk)).steps["request"].fields["kind"].options) == [
        *("conge_paye", "unpaid", "unpaid_2")
    ]


def test_an_email_added_after_an_ending_keeps_the_final_status(clerk):
    words = {"title.en": "Tell them", "notify.subject.en": "Enjoy", "notify.body.en": "See you soon."}
    clerk("/steps/accepted").click("Add an email").press("Add", **words)
    page = clerk("/try").press("Send", email="ada@example.org", days="2").press("Approve")
    assert "See you soon." in page.text
    assert "The applicant sees “Accepted”" in page.text


def test_a_finding_is_told_with_titles_and_labels(clerk):
    clerk("/steps/boss?route=1").press("Delete")
    findings = " ".join(clerk("/steps/boss").soup.find(id="findings").text.split())
    assert "route of “Manager”" in findings or "of “Manager” leads nowhere" in findings
    assert "Manager (Approve)" in findings
    assert "Nothing leads to “Accepted”" in clerk("/publish").text
