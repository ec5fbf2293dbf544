"""The plugins and the template that the manual shows are run."""

import io
import re
import runpy

import flask
import pytest

from portal.assets import EXAMPLES
from tests.support.paying import apply, go_to_provider


def example(page, language):
    [code] = re.findall(rf"```{language}\n(.*?)```", (EXAMPLES.parent / "docs" / page).read_text(), re.DOTALL)
    return code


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


def test_the_manuals_template_adds_to_the_footer(tmp_path, request):
    (folder := tmp_path / "data" / "templates").mkdir(parents=True)
    (folder / "layout.html").write_text(example("customising.md", "jinja"))
    assert "Open Monday to Friday" in request.getfixturevalue("portal").open("/").text


class TestProvider:
    @pytest.fixture
    def more_settings(self):
        """Loads the manual's plugin, with a bank in memory in place of the network."""
        bank, asked = flask.Flask("bank"), {}

        @bank.post("/payments")
        def start():
            asked.update(flask.request.get_json(force=True))
            return {"id": "7", "page": "https://bank.example/pay/7"}

        @bank.get("/payments/7")
        def look_up():
            return {"state": "paid", "amount": asked["amount"], "currency": "EUR"}

        def urlopen(url, data=None, *, timeout):
            return io.BytesIO(bank.test_client().open(url, method="POST" if data else "GET", data=data).data)

        plugin = {}
        exec(example("plugins.md", "python"), plugin)
        plugin["urlopen"] = urlopen
        return {"PORTAL_PAYMENT_TOWN_KIND": "bank", "PORTAL_PAYMENT_TOWN_URL": "https://bank.example"}

    def test_the_manuals_provider_takes_a_payment(self, portal):
        assert go_to_provider(apply(portal)) == "https://bank.example/pay/7"
        portal.sweep(minutes=2)
        assert portal.stored().status["en"] == "Enrolled for €60.50"
