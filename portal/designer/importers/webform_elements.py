"""Converts a Webform's elements into fields. Properties are taken as they are used; the rest are reported."""

import re
from typing import Any

from portal.designer.importers.conversion import (
    Conversion,
    Entry,
    NamedField,
    Untranslatable,
    Words,
    all_of,
    checked,
    is_number,
    is_pattern,
    takes,
)
from portal.designer.importers.webform_composites import COMPOSITES
from portal.designer.importers.webform_states import is_on, translate_condition
from portal.designer.importers.webform_text import convert_text
from portal.i18n import Message

_MEDIA = [f"webform_{kind}_file" for kind in ("document", "image", "audio", "video")]
_TYPES = {
    **{same: same for same in ("textarea", "email", "url", "date", "address")},
    **dict.fromkeys(("textfield", "search"), "text"),
    **dict.fromkeys(("webform_rating", "webform_scale"), "rating"),
    **dict.fromkeys(("select", "radios", "webform_buttons"), "choice"),
    **dict.fromkeys(("webform_select_other", "webform_radios_other", "webform_buttons_other"), "choice"),
    **dict.fromkeys(("checkboxes", "webform_checkboxes_other", "tableselect"), "choices"),
    **dict.fromkeys(("checkbox", "webform_toggle"), "boolean"),
    **dict.fromkeys(("managed_file", *_MEDIA), "file"),
    "number": "decimal",
    "range": "integer",
    "datelist": "date",
    "tel": "phone",
    "webform_time": "time",
    "webform_terms_of_service": "consent",
}
_SUBSTITUTES = {
    **dict.fromkeys(("text_format", "webform_codemirror", "webform_email_multiple"), "textarea"),
    **dict.fromkeys(("webform_autocomplete", "color"), "text"),
    "webform_email_confirm": "email",
    "datetime": "date",
}
_SECTIONS = (
    "fieldset",
    "details",
    "container",
    "webform_section",
    "webform_flexbox",
    "webform_table",
    "webform_table_row",
)
_PAGES = ("webform_wizard_page", "webform_card")
_GUIDANCE = ("webform_markup", "markup", "processed_text", "webform_message", "label", "item")
_SHOWING = {"visible": True, "visible-slide": True, "enabled": True}
_SHOWING |= {"invisible": False, "invisible-slide": False, "disabled": False}
_BOUNDS = {
    "min": ("#min", "#minlength", "#date_date_min", "#time_min"),
    "max": ("#max", "#maxlength", "#date_date_max", "#time_max"),
}


class Elements:
    def __init__(self, conversion: Conversion) -> None:
        self.conversion = conversion
        self.required_when: list[tuple[str, NamedField, Any, bool]] = []

    def read_all(self, parent: Entry, group: str | None = None, is_top: bool = False, prefix: str = "") -> list[Entry]:
        fields = []
        for key in [key for key in parent if not key.startswith("#")]:
            if isinstance(element := parent.pop(key), dict):
                fields += self.read(prefix + key, element, group, is_top)
            else:
                self.conversion.leave_out_field(key, "?")
        return fields

    def read(self, name: str, element: Entry, group: str | None, is_top: bool = False) -> list[Entry]:
        kind = _text(element, "#type") or ("markup" if "#markup" in element else "container")
        if "#access" in element and not is_on(element.pop("#access")):
            self.conversion.leave_out(Message("“%(name)s” was left out: it is switched off.", name=name))
            return []
        if is_on(element.pop("#private", "")):
            self.conversion.leave_out(Message("“%(name)s” was left out: it is for staff only.", name=name))
            return []
        if kind in _SECTIONS or kind in _PAGES:
            entry = {"type": "page" if kind in _PAGES and is_top else "section"} | self._describe(name, element, group)
            fields = _holding(entry, self.read_all(element, group))
        elif kind in _GUIDANCE:
            fields = self._guidance(name, element, group)
        elif kind in COMPOSITES or kind in ("webform_custom_composite", "webform_composite"):
            fields = self._composite(name, kind, element, group)
        elif kind == "webform_likert":
            fields = self._likert(name, element, group)
        elif kind in _TYPES or kind in _SUBSTITUTES:
            fields = self._question(name, kind, element, group)
        elif kind == "webform_actions":
            fields = []
            element.pop("#title", None)
        else:
            self.conversion.leave_out_field(name, kind)
            return self.read_all(element, group)
        self.conversion.leave_out_properties(name, (key for key, value in element.items() if value))
        return fields

    def _describe(self, name: str, element: Entry, group: str | None) -> Entry:
        entry: Entry = {}
        title = element.pop("#title", "")
        if isinstance(title, Message):
            entry["label"] = title.in_every_language()
        elif label := convert_text(title, name, self.conversion):
            entry["label"] = label
        hints = (convert_text(element.pop(key, ""), name, self.conversion) for key in ("#description", "#help"))
        if hint := "\n\n".join(filter(None, hints)):
            entry["hint"] = hint
        states, conditions = _mapping(element, "#states"), []
        for state in [state for state in states if state in _SHOWING]:
            try:
                condition = translate_condition(states[state], self.conversion, group)
                conditions.append(condition if _SHOWING[state] else f"not ({condition})")
                entry["when"] = checked(all_of(conditions))
                # Drupal still submits the default of a disabled element, where a hidden field stores nothing.
                if "visible" in state or "#default_value" not in element:
                    del states[state]
            except Untranslatable:
                continue
        element |= {f"#states.{state}": condition for state, condition in states.items()}
        return entry

    def _guidance(self, name: str, element: Entry, group: str | None) -> list[Entry]:
        html = "".join(_text(element, key) for key in ("#markup", "#text", "#message_message"))
        entry = {"type": "guidance"} | self._describe(name, element, group)
        text = convert_text(html, name, self.conversion, markdown=True) or entry.pop("label", "")
        return [entry | {"text": text}] if text else []

    def _rows(self, name: str, element: Entry, group: str | None, by_default: bool = False) -> Entry | None:
        """Make the group that holds an element which is asked several times."""
        multiple = _text(element, "#multiple") or str(by_default)
        if not is_on(multiple) or multiple == "1":
            return None
        if group:
            self.conversion.leave_out(Message("“%(name)s” is asked once: rows cannot repeat inside rows.", name=name))
            return None
        described = self._describe(name, element, None)
        rows = self.conversion.add_answer(name, "group", None) | described
        if not is_on(element.pop("#required", "")):
            rows["required"] = False
        return rows | ({"max": multiple} if is_number(multiple) and multiple.isdigit() else {})

    def _composite(self, name: str, kind: str, element: Entry, group: str | None) -> list[Entry]:
        rows = self._rows(name, element, group, by_default=kind not in COMPOSITES)
        parts = _mapping(element, "#element")
        for part, (part_kind, label) in COMPOSITES.get(kind, {}).items():
            changed = {
                f"#{key.partition('__')[2]}": element.pop(key) for key in list(element) if key.startswith(f"#{part}__")
            }
            if is_on(changed.pop("#access", "true")):
                parts[part] = {"#type": "select" if "#options" in changed else part_kind, "#title": label} | changed
        entry = rows or {"type": "section"} | self._describe(name, element, group)
        return _holding(entry, self.read_all(parts, rows["name"] if rows else group, prefix=f"{name}_"))

    def _likert(self, name: str, element: Entry, group: str | None) -> list[Entry]:
        shared = {"#type": "radios", "#options": element.pop("#answers", ""), "#required": element.pop("#required", "")}
        if isinstance(scale := shared["#options"], str):
            self.conversion.note_missing_list(name, scale)
            shared = {"#type": "webform_rating", "#required": shared["#required"]}
        parts = {key: {"#title": title, **shared} for key, title in _mapping(element, "#questions").items()}
        entry = {"type": "section"} | self._describe(name, element, group)
        return _holding(entry, self.read_all(parts, group, prefix=f"{name}_"))

    def _question(self, name: str, written: str, element: Entry, group: str | None) -> list[Entry]:
        kind = _TYPES.get(written) or _SUBSTITUTES[written]
        if written == "range":
            element |= {"#min": "0", "#max": "100"} | element
        if written in _SUBSTITUTES or (written in _MEDIA and "#file_extensions" not in element):
            self.conversion.note_substitute(name, written, kind)
        if kind not in ("choice", "choices", "file") and (rows := self._rows(name, element, group)):
            element |= {"#title": Message("Answer"), "#required": "true"}
            return _holding(rows, self._question(f"{name}_value", written, element, rows["name"]))
        kind, extra = self._particulars(name, kind, element)
        has_other = written.endswith("_other") and "options" in extra
        if has_other:
            label = convert_text(element.pop("#other__option_label", ""), name, self.conversion)
            extra["options"].setdefault("other", label or Message("Other").in_every_language())
        described, is_required = self._describe(name, element, group), is_on(element.pop("#required", ""))
        kind = "consent" if kind == "boolean" and is_required else kind
        field = self.conversion.add_answer(name, kind, group, extra.get("options", ())) | described
        for state in ("required", "optional"):
            if condition := element.pop(f"#states.{state}", None):
                is_required = state == "required" and self._is_when(field, condition, group)
                if not is_required:
                    self.required_when.append((name, self.conversion.answer(name), condition, state == "required"))
        field |= ({} if is_required else {"required": False}) | extra
        self._read_limits(name, field, element)
        return [field, self.conversion.add_other(name, group)] if has_other else [field]

    def _is_when(self, field: Entry, condition: Any, group: str | None) -> bool:
        """Say whether an element is required whenever it is shown, which is simply required."""
        try:
            return bool(field.get("when") == translate_condition(condition, self.conversion, group))
        except Untranslatable:
            return False

    def _particulars(self, name: str, kind: str, element: Entry) -> tuple[str, Entry]:
        extra: Entry = {}
        if kind in ("integer", "decimal") and (step := _text(element, "#step")):
            kind = "integer" if step.isdigit() else "decimal"
            self.conversion.leave_out_properties(name, [] if step in ("any", "1") else ["#step"])
        if kind not in ("choice", "choices", "file"):
            return kind, extra
        multiple = _text(element, "#multiple")
        is_multiple = is_on(multiple) and multiple != "1"
        if is_multiple and is_number(multiple) and multiple.isdigit():
            extra["max"] = multiple
        if kind == "file":
            if accepted := re.findall(r"\w+", _text(element, "#file_extensions")):
                extra["accept"] = accepted
            if re.fullmatch(r"[0-9]{1,5}(\.[0-9]{1,3})?", str(element.get("#max_filesize"))):
                extra["max_size"] = f"{element.pop('#max_filesize')} MB"
            return kind, extra | ({"multiple": True} if is_multiple else {})
        if not (options := self._options(name, element.pop("#options", ""))):
            return "text", {}
        return "choices" if is_multiple else kind, {"options": options, **extra}

    def _options(self, name: str, written: Any) -> dict[str, Words]:
        if written == "yes_no":
            return {"Yes": Message("Yes").in_every_language(), "No": Message("No").in_every_language()}
        if isinstance(written, list):
            written = {str(index): label for index, label in enumerate(written)}
        if not isinstance(written, dict) or not written:
            self.conversion.note_missing_list(name, str(written))
            return {}
        self.conversion.count_options(len(written))
        options: dict[str, Words] = {}
        for value, label in written.items():
            if isinstance(label, dict):
                self.conversion.leave_out_properties(name, [f"optgroup ({value})"])
                options |= self._options(name, label)
            elif value.strip():
                options[value.strip()] = (
                    convert_text(label, name, self.conversion) or convert_text(value, name, self.conversion) or "?"
                )
        return options

    def _read_limits(self, name: str, field: Entry, element: Entry) -> None:
        for key, properties in _BOUNDS.items():
            for given in properties:
                if takes(field, key) and (bound := _bound(field["type"], element.get(given))):
                    field[key] = bound
                    del element[given]
        pattern = element.get("#pattern")
        if takes(field, "pattern") and isinstance(pattern, str) and is_pattern(pattern):
            field["pattern"] = element.pop("#pattern")
            if message := convert_text(element.pop("#pattern_error", ""), name, self.conversion):
                field["message"] = message
        if takes(field, "from_query") and is_on(element.pop("#prepopulate", "")):
            field["from_query"] = True
        default = element.get("#default_value")
        if not takes(field, "default") or not default or re.search(r"\[[\w-]+:", str(default)):
            return
        if field["type"] == "boolean":
            field["default"] = is_on(default)
        elif field["type"] == "date" and (day := _bound("date", default)):
            field["prefill" if day.startswith("today") else "default"] = day
        elif field["type"] == "choices" and not isinstance(default, str):
            field["default"] = [value for value in default if isinstance(value, str) and value in field["options"]]
        elif field["type"] != "date" and isinstance(default, str):
            field["default"] = default
        else:
            return
        del element["#default_value"]

    def finish(self) -> None:
        """Translate the requirements, last of all since one may name a later element."""
        for name, answer, written, wanted in self.required_when:
            try:
                condition = translate_condition(written, self.conversion, answer.group)
                self.conversion.require_when(answer, condition if wanted else f"not ({condition})")
            except Untranslatable:
                self.conversion.leave_out_properties(name, ["#states.required" if wanted else "#states.optional"])


def _text(element: Entry, key: str) -> str:
    return str(element.pop(key)) if isinstance(element.get(key), str) else ""


def _mapping(element: Entry, key: str) -> Entry:
    return dict(element.pop(key)) if isinstance(element.get(key), dict) else {}


def _holding(entry: Entry, fields: list[Entry]) -> list[Entry]:
    """Give a container's fields. One that only laid them out leaves no trace; an empty one leaves its words."""
    if entry == {"type": "section"}:
        return fields
    if fields:
        return [entry | {"fields": fields}]
    text = entry.get("hint") or entry.get("label")
    return [{"type": "guidance", "text": text} | ({"when": entry["when"]} if "when" in entry else {})] if text else []


def _bound(kind: str, written: Any) -> str | None:
    if not isinstance(written, str):
        return None
    if kind == "time":
        return written[:5] if re.fullmatch(r"([01]\d|2[0-3]):[0-5]\d(:00)?", written) else None
    if kind != "date":
        return written if is_number(written) else None
    if written.lower() in ("today", "now"):
        return "today()"
    if shift := re.fullmatch(r"([+-])\s*([0-9]{1,4}) (day|week)s?", written.lower()):
        return f"today() {shift[1]} {int(shift[2]) * (7 if shift[3] == 'week' else 1)}"
    return written if re.fullmatch(r"\d{4}-\d\d-\d\d", written) else None
