"""Pictures and PDFs are read beside the form."""

import io
import os

import pytest

from tests.support.answering import pdf
from tests.support.word import picture

PERMIT = """
start: ask
steps:
  ask:
    form:
      - {name: plan, type: file}
      - {name: photo, type: file}
      - {name: drawing, type: file, accept: [svg, html]}
      - {name: payslip, type: file}
    next: [check, review]
  check: {assign: {role: clerk}, show: [ask.plan, ask.photo, ask.drawing], outcomes: [ok]}
  review: {assign: {email: expert@example.org}, show: [ask.plan, ask.photo, ask.drawing], outcomes: [ok]}
"""


@pytest.fixture(params=["link", "inbox"])
def task(portal, request):
    portal.publish(PERMIT)
    clerk = portal.signed_in("clerk")
    # Phones rename pictures freely.
    photo, drawing = (io.BytesIO(picture()), "photo.jpg"), (io.BytesIO(b"<svg onload='x()'/>"), "drawing.svg")
    portal.start(plan=pdf("x" * 20_000, "plan.pdf"), photo=photo, drawing=drawing, payslip=pdf(name="payslip.pdf"))
    return portal.task("expert") if request.param == "link" else portal.open("/inbox", clerk).click("Check")


def test_a_file_is_drawn_as_what_its_content_is(task):
    sent = [task.fetch(each["src"].partition("#")[0]).response for each in task.soup.select(".viewer [src]")]
    sent.append(task.fetch(task.soup.select(".viewer a")[1]["href"]).response)
    assert [each.mimetype for each in sent] == ["application/pdf", "image/jpeg", "image/png"]
    for each in sent:
        assert "attachment" not in each.headers.get("Content-Disposition", "") and len(each.data) == each.content_length
        assert each.headers["X-Content-Type-Options"] == "nosniff"
        assert each.headers["Content-Security-Policy"].startswith("default-src 'none'")


def test_a_server_that_sends_from_the_descriptor_gets_the_whole_file(task):
    def as_gunicorn_does(file, block_size):
        with file:
            return [os.read(file.fileno(), 1_000_000)]

    address = task.url.partition("?")[0] + task.soup.select_one(".viewer iframe")["src"].partition("#")[0]
    sent = task.client.get(address, environ_overrides={"wsgi.file_wrapper": as_gunicorn_does})
    assert sent.data.startswith(b"%PDF-") and len(sent.data) == sent.content_length


def test_what_could_hold_a_script_is_only_ever_a_download(task):
    sent = task.fetch(task.soup.find("a", string="drawing.svg")["href"] + "&view").response
    assert sent.mimetype == "application/octet-stream" and sent.headers["Content-Disposition"].startswith("attachment")


def test_a_file_that_the_task_does_not_show_is_not_found(portal, task):
    assert "payslip" not in task.text
    assert task.fetch(f"?file={portal.case()['answers']['ask']['payslip']['key']}&view").status == 404


def test_a_frame_can_say_that_its_file_has_gone_and_no_page_can_be_framed(task):
    def policy(query):
        sent = task.client.get(task.url + query, headers={"Sec-Fetch-Dest": "iframe"})
        return sent.headers["Content-Security-Policy"]

    assert "frame-ancestors 'self'" in policy("?file=gone&view") and "frame-ancestors 'none'" in policy("")
