"""What every template can use."""

from collections.abc import Mapping
from datetime import date, datetime
from functools import lru_cache
from typing import Any

from babel import dates
from flask import Flask, has_request_context, request, url_for
from markupsafe import Markup

from portal import current
from portal.i18n import Message, pick
from portal.markdown import escape_markdown, render_markdown
from portal.services.answering.closed_forms import ClosedForm
from portal.services.clocks import describe_clock
from portal.services.edits import fingerprint
from portal.services.mail.dates import spell_moment
from portal.services.operations.branding import branding_of
from portal.services.workflows import outline_of
from portal.store.records import StoredCase
from portal.web.language import current_language, language_choices, text_direction
from portal.web.menu import staff_menu
from portal.web.session import current_staff
from portal.web.tenancy import current_site
from portal.workflow.evaluation import Scope
from portal.workflow.text import Text, format_value, reading_locale


def install(app: Flask) -> None:
    app.context_processor(_context)
    app.jinja_env.globals.update(language_choices=language_choices, current_staff=current_staff, staff_menu=staff_menu)
    app.jinja_env.globals.update(closed_form=ClosedForm)
    if not app.debug:  # A developer's stylesheet changes while the application runs, and its address with it.
        app.jinja_env.globals.update(url_for=_url_for)
    app.jinja_env.filters.update(
        fingerprint=fingerprint,
        moment=moment,
        deadline=deadline,
        markdown=markdown,
        day=day,
        clock_standing=clock_standing,
        text=text,
        message=message,
    )


def _context() -> dict[str, Any]:
    site, language = current_site(), current_language()
    return {"site": site, "branding": branding_of(site), "language": language, "direction": text_direction(language)}


def _url_for(endpoint: str, /, **values: Any) -> str:
    """Do as Flask's `url_for`, and remember the addresses that every page repeats."""
    if not has_request_context() or endpoint.startswith(".") or values.keys() - {"filename"}:
        return url_for(endpoint, **values)
    return _repeated_url(request.script_root, endpoint, **values)


@lru_cache(maxsize=1024)
def _repeated_url(script_root: str, endpoint: str, **values: Any) -> str:
    return url_for(endpoint, **values)


def moment(at: datetime | None) -> str:
    """Write a date and time in the site's zone."""
    if not at:
        return ""
    local, locale = at.astimezone(current_site().calendar.zone), reading_locale(current_language())
    return f"{dates.format_date(local, 'medium', locale)}, {local:%H:%M}"


def deadline(at: datetime) -> str:
    """Write a date and time with its zone."""
    return spell_moment(at, current_site().calendar.zone, current_language())


def clock_standing(case: StoredCase) -> str | None:
    today = current_site().calendar.today(current.now())
    return describe_clock(outline_of(case), case.for_engine().clock, today, current_language())


def markdown(written: Text | str | None, scope: Scope | None = None) -> Markup:
    if isinstance(written, Text):
        written = written.render(current_language(), scope, escape_markdown)
    return render_markdown(written or "")


def day(at: date | None) -> str:
    local = current_site().calendar.today(at) if isinstance(at, datetime) else at
    return format_value(local, current_language())


def text(written: Text | Mapping[str, str] | None, scope: Scope | None = None) -> str:
    if isinstance(written, Text):
        return written.render(current_language(), scope)
    return pick(written or {}, current_language())


def message(said: Message | Mapping[str, Any] | None) -> str:
    """Translate a Message, or one as it is stored."""
    if not said:
        return ""
    return (said if isinstance(said, Message) else Message.from_json(said)).in_language(current_language())
