"""Converts a Drupal Webform: a whole exported configuration, or only the YAML of its elements."""

import re
from typing import Any

from portal.addresses import usable_address
from portal.designer.importers.conversion import Conversion, Entry, Untranslatable
from portal.designer.importers.webform_elements import Elements
from portal.designer.importers.webform_states import is_on, translate_condition
from portal.designer.importers.webform_text import convert_text, token_expression
from portal.errors import Refusal
from portal.i18n import Message
from portal.workflow import source
from portal.workflow.nodes import Node
from portal.workflow.problems import InvalidWorkflow

# Drupal's own bookkeeping, which says nothing about the form.
_BOOKKEEPING = ("uuid", "langcode", "dependencies", "_core", "uid", "weight", "template")
# An export spells out every setting. Those that are off, or still at these values, hold no choice of the author's.
_UNCHANGED = {
    "status": "open",
    "ajax_scroll_top": "form",
    "confirmation_type": "page",
    "draft": "none",
    "purge": "none",
    "form_title": "both",
    **dict.fromkeys(("form_access_denied", "submission_access_denied"), "default"),
    **dict.fromkeys(("page", "form_previous_submissions", "wizard_progress_bar", "wizard_confirmation"), "true"),
    **dict.fromkeys(("preview_exclude_empty", "confirmation_back", "wizard_auto_forward", "share_title"), "true"),
    **dict.fromkeys(("submission_views_replace", "exclude_empty", "html"), "true"),
}


def convert_webform(content: bytes, conversion: Conversion) -> None:
    export = _read(content)
    if isinstance(export, dict) and "elements" in export and "#type" not in _mapping(export["elements"]):
        written = export.pop("elements")
        elements = _read(written) if isinstance(written, str) and written.strip() else written
    elif any("#type" in _mapping(element) for element in _mapping(export).values()):
        export, elements = {}, export
    else:
        raise Refusal(Message("This file is neither an XLSForm workbook (.xlsx) nor a Drupal Webform export (YAML)."))
    conversion.settings["key"] = _string(export.pop("id", ""))
    for key in ("title", "description"):
        if text := convert_text(export.pop(key, ""), key, conversion, markdown=key == "description"):
            conversion.settings[key] = text
    reader = Elements(conversion)
    conversion.form += reader.read_all(_mapping(elements), is_top=True)
    reader.finish()
    for name, handler in _mapping(export.pop("handlers", "")).items():
        _read_handler(name, _mapping(handler), conversion)
    _read_access(_mapping(export.pop("access", "")), conversion)
    _read_settings(export | _mapping(export.pop("settings", "")), conversion)


def _read(content: bytes | str) -> Any:
    """Parse with the reader of workflow files, for its bounds and because it keeps each value's spelling."""
    try:
        return _plain(source.parse(source.decode(content)))
    except InvalidWorkflow as error:
        if isinstance(content, str):
            raise Refusal(Message("The form’s elements cannot be read. %(cause)s", cause=error.message)) from None
        raise Refusal(error.message) from None


def _plain(node: Node) -> Any:
    if isinstance(node.value, dict):
        return {key: _plain(entry) for key, entry in node.value.items()}
    if isinstance(node.value, list):
        return [_plain(entry) for entry in node.value]
    return "" if node.is_null else node.value


def _mapping(value: Any) -> Entry:
    return value if isinstance(value, dict) else {}


def _string(value: Any) -> str:
    return value if isinstance(value, str) else ""


def _is_changed(key: str, value: Any) -> bool:
    if isinstance(value, str):
        return is_on(value) and value.lower() not in ("_default", "default", _UNCHANGED.get(key))
    return any(_is_changed(key, entry) for entry in (value.values() if isinstance(value, dict) else value))


def _read_settings(settings: Entry, conversion: Conversion) -> None:
    settings = {key: value for key, value in settings.items() if _is_changed(key, value)}
    for theirs, ours in (("open", "opens"), ("close", "closes")):
        if moment := re.match(r"([12]\d{3}-\d\d-\d\d)T(\d\d:\d\d)", _string(settings.get(theirs))):
            conversion.settings[ours] = f"{moment[1]} {moment[2]}"
            del settings[theirs]
    if settings.get("status") == "scheduled":
        del settings["status"]
    if settings.get("purge") in ("completed", "all") and re.fullmatch(
        "[0-9]{1,4}", _string(settings.get("purge_days"))
    ):
        conversion.settings["retention"] = f"{settings.pop('purge_days')}d"
        del settings["purge"]
    for theirs, ours in (("preview", "check_answers"), ("draft", "drafts")):
        if settings.get(theirs):
            conversion.step[ours] = True
            if settings[theirs] != "authenticated":
                del settings[theirs]
    if text := convert_text(settings.pop("confirmation_message", ""), "settings", conversion, markdown=True):
        conversion.step["confirmation"] = text
    conversion.leave_out_properties("settings", (key for key in settings if key not in _BOOKKEEPING))


def _read_access(access: Entry, conversion: Conversion) -> None:
    if create := _mapping(access.pop("create", "")):
        roles = create.get("roles", [])
        if "anonymous" not in roles:
            conversion.settings["sign_in"] = True
            if "authenticated" not in roles:
                access["create"] = "true"
    conversion.leave_out_properties("access", (key for key, value in access.items() if _is_changed(key, value)))


def _is_fixed_address(text: str) -> bool:
    # An address may hold braces, but here they are Twig, and a workflow would read them as an expression.
    return "{" not in text and usable_address(text) is not None


def _read_handler(name: str, handler: Entry, conversion: Conversion) -> None:
    """Turn an email sent on submission into a step that notifies."""
    settings = _mapping(handler.get("settings"))
    recipients = [each.strip() for each in _string(settings.pop("to_mail", "")).split(",")]
    answers = [token_expression(each, conversion) for each in recipients]
    states = settings.get("states", ["completed"])
    is_on_submission, settings["states"] = "completed" in states, [each for each in states if each != "completed"]
    try:
        condition = translate_condition(_mapping(handler.get("conditions")).get("enabled", {}), conversion)
        if (
            (handler.get("id"), is_on(handler.get("status", "true")), is_on_submission) != ("email", True, True)
            or _mapping(handler.get("conditions")).keys() - {"enabled"}
            or _is_changed("to_options", settings.get("to_options", ""))
            or not all(answer or _is_fixed_address(each) for answer, each in zip(answers, recipients, strict=True))
        ):
            raise Untranslatable
    except Untranslatable:
        conversion.leave_out(Message("The handler “%(name)s” was left out. Add a step for it.", name=name))
        return
    if answers[0] and "confirm" in name:
        conversion.settings.setdefault("applicant", answers[0])
    notify: Entry = {"to": [f"{{{{ {a} }}}}" if a else each for a, each in zip(answers, recipients, strict=True)]}
    stock = Message("Case %(reference)s was submitted.", reference="{{ case.reference }}").in_every_language()
    for key in ("subject", "body"):
        written = settings.pop(key, "")
        text = convert_text(written, name, conversion, markdown=key == "body") if _is_changed(key, written) else ""
        notify[key] = text or stock
        if not text:
            settings[key] = "true"
    conversion.add_mail(notify, None if condition == "true" else condition)
    conversion.leave_out_properties(name, (key for key, value in settings.items() if _is_changed(key, value)))
