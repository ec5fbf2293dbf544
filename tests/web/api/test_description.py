import re

from openapi_spec_validator import validate

from tests.support.api import Api

FILE = "format: 1\nkey: poll\ntitle: {en: Poll, fr: Sondage}\nstart: ask\nsteps:\n  ask: {form: [{name: opinion}]}\n"


def test_the_document_is_valid_and_lists_exactly_the_routes(app, client):
    document = client.get("/api/v1/openapi.json").json
    validate(document)

    routes = {
        (re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", rule.rule).removeprefix("/api/v1"), method.lower())
        for rule in app.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
        if rule.rule.startswith("/api/")
    }
    assert routes == {(path, method) for path, item in document["paths"].items() for method in item}


def test_an_unknown_route_or_method_is_a_problem_document(portal):
    api = Api(portal)
    api.get("/nothing", 404)
    api.call("delete", "/cases", 405)
    assert "POST" in api.response.allow


def test_a_workflow_is_published_once_and_read_back(portal):
    api = Api(portal, "deploy", "--write")

    assert api.post("/workflows", 201, data=FILE)["version"] == 1
    assert api.post("/workflows", 200, data=FILE)["version"] == 1
    assert api.post("/workflows", 201, data=FILE + "  lost: {}\n")["warnings"][0]["line"] == 7
    assert api.post("/workflows", 422, data=FILE.replace("form:", "from:"))["errors"][0]["line"] == 6
    assert api.get("/workflows", headers={"Accept-Language": "fr"})["workflows"][0]["title"] == "Sondage"
    assert api.get("/workflows/poll")["source"].startswith(FILE)
