"""How a view ends a POST: on to another page with a word of what was done, or back to its form with the refusal."""

from typing import Any

from flask import flash, redirect, render_template
from werkzeug import Response

from portal.errors import Refusal
from portal.web.errors import status_of


def done(words: str, address: str, tone: str = "success") -> Response:
    flash(words, tone)
    return redirect(address, 303)


def refused(template: str, refusal: Refusal, /, **context: Any) -> tuple[str, int]:
    return render_template(template, refusal=refusal, **context), status_of(refusal)
