import runpy

from portal.assets import EXAMPLES


def test_the_example_plugin_reads_a_plate_and_prices_a_permit(portal):
    runpy.run_path(str(EXAMPLES / "plugins" / "parking.py"))
    portal.run("publish", "--strict", EXAMPLES / "plugins" / "parking.yaml")
    typed = {"email": "ada@example.org", "months": "3", "electric": "yes"}

    refused = portal.open("/f/parking?lang=fr").post(plate="1234", **typed)
    assert refused.status == 422 and "Saisissez une plaque" in refused.text

    portal.start("parking", plate="ab 123 cd", **typed)
    portal.deliver()
    assert portal.case()["answers"]["request"]["plate"] == "AB-123-CD"
    assert portal.case()["status"] == "Issued: €13.50 to pay"
