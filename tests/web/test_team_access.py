"""Every route, tried by a second team's clerk: the site must answer as if the first team's cases did not exist.

Routes come from the application, so a new one is walked without being listed.
"""

import io
import re
import zipfile
from html import unescape

import pytest
from flask import url_for

from portal.references import new_reference
from tests.support.teams import STREETS, open_town, report
from tests.web.test_access import all_rows, routes

SECRETS = ("Sinkhole", "victim@example.org", "secret-photo")
# What differs from one request to the next.
NOISE = re.compile(r'name="(csrf_token|_[\w.]+)" value="[^"]*"|request[-_ ]id\W+\w+|<code>\w+</code>', re.IGNORECASE)


def text_of(answer):
    content = answer.data
    if zipfile.is_zipfile(io.BytesIO(content)):
        archive = zipfile.ZipFile(io.BytesIO(content))
        content = b"".join(archive.read(name) for name in archive.namelist() if "docProps" not in name)
    return NOISE.sub("", unescape(content.decode(errors="replace")))


def walk(portal, client, reference, numbers=(1,), file_key="x", only=None, workflow="test", step="log"):
    """Give each answer by its request, with the reference masked. It is tried in every place that could take one."""
    app, answers = portal.app, {}
    token = portal.open("/find", client).values["csrf_token"]
    names = {"reference": reference, "workflow": workflow, "step": step, "link": "x" * 40, "language": "en"}
    names |= {"case": f"{reference}.1", "name": "pass", "change": "disable", "filename": "portal.css"}
    for route, method in routes(app):
        if only not in (None, method):
            continue
        if method != "GET" and route.rule.startswith(("/sign-", "/account", "/find")):
            continue  # these change the visitor's own session, or spend a rate limit
        is_about_case = "reference" in route.arguments
        variants = [{}]
        if "number" in route.arguments:
            variants = [{"number": number} for number in numbers]
        elif method == "GET" and not route.arguments and route.rule.startswith(("/admin", "/inbox")):
            variants += [{"q": reference, "case": names["case"]}, {"q": "sink", "workflow": workflow, "step": step}]
        elif "export" in route.rule:
            variants = [{"format": each} for each in ("csv", "xlsx", "jsonl", "zip")]
        for place, variant in enumerate(variants):
            given = {**names, "key": file_key if is_about_case else workflow, **variant}
            with app.test_request_context():
                values = {name: given.get(name, 1) for name in route.arguments}
                path = url_for(route.endpoint, _method=method, **values).partition("?")[0]
            form = {**given, "csrf_token": token, "reason": "x", "held": "yes", "role": "roads_south"}
            query = variant if method == "GET" else {"case": names["case"]}
            answer = client.open(path, method=method, query_string=query, data=None if method == "GET" else form)
            assert answer.status_code < 500, path
            seen = f"{answer.status_code} {answer.location} {text_of(answer)}"
            is_quoted = reference in f"{path} {query} {method != 'GET' and reference}"
            answers[method, route.rule, place] = seen.replace(reference, "REFERENCE") if is_quoted else seen
    return answers


def file_in_the_north(portal):
    """Start cases that are late, halted and ended, so that every count has something to give away."""
    typed = {"what": "Sinkhole", "email": "victim@example.org"}
    reference = report(portal, photo=(io.BytesIO(b"secret-photo"), "secret-photo.txt"), **typed)
    portal.run("cases", "cancel", report(portal, **typed))
    report(portal, "east", **typed)
    portal.run("cases", "fire", reference)
    portal.sweep()
    case = next(each for each in portal.cases() if each["reference"] == reference)
    return reference, case["answers"]["report"]["photo"]["key"]


@pytest.mark.parametrize("visitor", ["clerk", "program"])
def test_a_second_team_finds_no_trace_of_the_first_teams_cases(portal, visitor):
    nina, client = open_town(portal)
    own = report(portal, "south")
    if visitor == "program":
        client, key = portal.app.test_client(), portal.run("keys", "add", "south", "--team", "roads_south").stdout
        client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {key.strip()}"
    numbers = [token["number"] for token in portal.case()["tokens"] if token["state"] == "parked"]
    portal.sweep()
    walk(portal, client, new_reference(), numbers, only="POST")  # these save views and the like, once
    before = walk(portal, client, new_reference(), numbers)
    assert any(own in seen for seen in before.values())

    reference, file_key = file_in_the_north(portal)
    rows = all_rows(portal)
    after = walk(portal, client, reference, numbers, file_key)
    for request, seen in after.items():
        assert not [word for word in (*SECRETS, reference) if word in seen], request
        # The feed's cursor counts the events of the whole site.
        assert seen.replace(file_key, "x") == before[request] or request[1].endswith("/events"), request
    assert all(all_rows(portal)[name] == rows[name] for name in ("tokens", "answers", "events"))
    assert not [got for got in portal.mail("sam") if reference in got.mail.subject]
    assert "secret-photo" in portal.open(f"/admin/cases/{reference}/files/{file_key}", nina).response.text


@pytest.mark.parametrize("kept", ["agents", "roads_north"])
def test_a_task_gets_an_incident_when_the_last_of_its_role_leaves_the_team(portal, kept):
    open_town(portal)
    report(portal)
    report(portal, "south")
    portal.run("users", "roles", "nina@example.org", kept)
    portal.deliver()
    north, south = ({each["step"]: each["message"] for each in case["incidents"]} for case in portal.cases("test"))
    assert north["log"] == "Nobody with the role “agents” is in the team “roads_north”." and not south


def test_an_overdue_notice_that_reaches_nobody_in_the_team_opens_an_incident(portal):
    open_town(portal, STREETS.replace("to: {role: agents}", "to: {role: chiefs}"))
    portal.run("rights", "grant", "test", "read-team", "chiefs")
    portal.add_staff("stan", "chiefs", "roads_south")
    reference = report(portal)
    portal.sweep(days=2)
    page = portal.open(f"/admin/cases/{reference}", portal.signed_in()).text
    assert "reached nobody with the role “chiefs”" in page and portal.mail("nina", "incident")
