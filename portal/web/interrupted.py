"""The page that holds a posted form when it cannot be taken, so that it can be sent again. It needs no database."""

import re
from collections.abc import Iterable

from flask import g, render_template, request, url_for

from portal.forms.building import StepForm
from portal.web.posted import read_posted

_NOT_TYPED = re.compile(r"_|csrf_token$|outcome$|.*\.(kept|rows)$")


def is_answering() -> bool:
    """Say whether this request brings the answers to a workflow's form."""
    return request.method == "POST" and "_nonce" in read_posted()


def note_form(form: StepForm) -> None:
    """Note the form, whose files are stored from here on and need not be chosen again."""
    g.posted_form = form


def typed_texts(inputs: Iterable[tuple[str, str]]) -> list[str]:
    """List what the person wrote, without the inputs that only make the form work."""
    return [text for name, text in inputs if text.strip() and not _NOT_TYPED.match(name)]


def outage_page() -> tuple[str, int]:
    return _page(None), 503


def signed_out_page(sign_in_url: str | None = None) -> tuple[str, int]:
    return _page(sign_in_url or url_for("account.sign_in")), 403


def _page(sign_in_url: str | None) -> str:
    form: StepForm | None = g.get("posted_form")
    asked = [each for each in form.walk() if each.takes_files and not each.refusal] if form else []
    stored = dict(entry for each in asked for entry in each.entries())
    inputs = [entry for entry in read_posted().items(multi=True) if entry[0] not in stored] + list(stored.items())
    lost = [
        (name, file.filename)
        for name, file in request.files.items(multi=True)
        if file and name not in {each.name for each in asked}
    ]
    texts = typed_texts(inputs)
    return render_template("forms/interrupted.html", inputs=inputs, lost=lost, texts=texts, sign_in_url=sign_in_url)
