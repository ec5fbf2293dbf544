"""Converts one row of an XLSForm's survey sheet into fields."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from datetime import date
from decimal import Decimal

from portal.designer.importers.conversion import (
    Conversion,
    Entry,
    Kind,
    NamedField,
    Untranslatable,
    Words,
    checked,
    is_number,
    is_pattern,
    takes,
    templated,
)
from portal.designer.importers.xlsform_sheets import Languages, Row, column_name
from portal.designer.importers.xpath import Formulas, straightened
from portal.designer.importers.xpath_terms import OR, Term
from portal.fields.registry import FIELD_TYPES
from portal.i18n import Message
from portal.workflow.expressions import quoted

_TYPES = {
    **{same: same for same in ("text", "integer", "decimal", "date", "time", "file")},
    **dict.fromkeys(("image", "photo", "audio", "video"), "file"),
    **dict.fromkeys(("acknowledge", "trigger"), "boolean"),
    "string": "text",
    "int": "integer",
    "phone_number": "phone",
    "range": "integer",
    **dict.fromkeys(("calculate", "calculation", "today"), "computed"),
    "note": "guidance",
}
_SUBSTITUTES = {"datetime": "date", "date_time": "date", "barcode": "text"}
_MEDIA = {
    **{name: ["jpg", "jpeg", "png", "heic", "webp"] for name in ("image", "photo")},
    "audio": ["mp3", "m4a", "ogg", "wav"],
    "video": ["mp4", "mov", "webm"],
}
_SELECT = re.compile(
    r"(?P<kind>select[ _]?(?:one|1)(?:[ _]external)?|select[ _](?:multiple|all that apply)|rank)"
    r"(?P<file>[ _]from[ _]file)?(?: from)? (?P<list>\S+)(?P<other> or[ _](?:specify[ _])?other)?",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(r"(\$\{[^{}]*\})")
_BOUND = re.compile(r"(\.|string-length\(\s*\.\s*\)|count-selected\(\s*\.\s*\))\s*([<>]=?)\s*(-?[0-9.]+|today\(\))")
_MEASURES: dict[type, str] = {Decimal: ".", date: ".", list: "count-selected"}
_REGEX = re.compile(r"""regex\(\s*\.\s*,\s*(?:'([^']*)'|"([^"]*)")\s*\)""")


def is_yes(cell: str) -> bool:
    return cell.lower() in ("yes", "y", "true", "true()", "1", "x", "oui", "vrai")


def _is_no(cell: str) -> bool:
    return cell.lower() in ("", "no", "n", "false", "false()", "0", "non", "faux")


class QuestionConverter:
    def __init__(self, conversion: Conversion, languages: Languages, choices: list[Row], external: list[Row]) -> None:
        self.conversion, self.languages = conversion, languages
        self.lists: dict[tuple[bool, str], list[Row]] = defaultdict(list)
        for is_external, rows in ((False, choices), (True, external)):
            for row in rows:
                if row.peek("list_name") and row.peek("name"):
                    self.lists[is_external, row.take("list_name").casefold()].append(row)
                else:
                    unread = Message(
                        "Row %(row)s of the sheet “%(sheet)s” was not read.", row=row.number, sheet="choices"
                    )
                    conversion.leave_out(unread)
        self.filtered_on: set[str] = set()
        # Checks may name later questions, so they are translated last.
        self.unchecked: list[tuple[str, NamedField, Entry, Row]] = []

    def read(self, row: Row, group: str | None) -> list[Entry]:
        written, name = " ".join(row.take("type").split()), row.take("name") or f"row_{row.number}"
        select, word = _SELECT.fullmatch(written), column_name(written)
        if select:
            kind = "choices" if re.search("multiple|apply|rank", select["kind"].lower()) else "choice"
            if select["kind"].lower() == "rank":
                self.conversion.note_substitute(name, "rank", kind)
        elif word in _SUBSTITUTES:
            self.conversion.note_substitute(name, written, kind := _SUBSTITUTES[word])
        elif not (kind := _TYPES.get(word, "")):
            self.conversion.leave_out_field(name, written)
            return []
        if kind == "guidance":
            return self._note(name, row, group)
        extra: Entry = {}
        value = None
        if word == "today":
            row.cells["calculation"] = {"": "today()"}
        if kind == "computed" or (row.peek("calculation") and not row.peek("trigger")):
            wrapper = "int({})" if kind == "integer" else "{}"
            if not (value := self.formula(name, row, "calculation", group, wrapper=wrapper)):
                self.conversion.leave_out(Message("“%(name)s” was left out: it has no value to compute.", name=name))
                return []
            if not is_yes(row.take("read_only")) and kind != "computed":
                self.conversion.note_substitute(name, written, "computed")
            kind, extra = "computed", {"value": value.text}
        elif select:
            extra = self._options(name, select, row, group)
            kind = kind if extra else "text"
        elif word == "range":
            kind, extra = self._range(name, row)
        elif word in _MEDIA:
            extra = {"accept": _MEDIA[word]}
        elif kind == "text" and row.peek("appearance").lower() == "multiline":
            kind = "textarea"
            row.take("appearance")
        elif kind == "boolean" and is_yes(row.peek("required")):
            kind = "consent"
        described: Entry = {}
        self.describe(described, name, row, group)
        options = extra.get("options", ["OK"] if kind in ("boolean", "consent") else [])
        field = self.conversion.add_answer(name, kind, group, options) | described
        if takes(field, "required") and not is_yes(row.peek("required")):
            field["required"] = False
        field |= extra
        self._read_default(name, field, row, group)
        answer = self.conversion.answer(name)
        if value and value.kind == "boolean":
            answer = replace(answer, kind="flag", values=frozenset({"true", "1"}))
        elif value:
            answer = replace(answer, kind=value.kind, values=value.values, is_whole=value.is_whole)
        self.conversion.answers[name] = self.conversion.paths[row.path] = answer
        self.unchecked.append((name, answer, field, row))
        has_other = select and select["other"] and "options" in field
        return [field, self.conversion.add_other(name, group)] if has_other else [field]

    def describe(self, entry: Entry, name: str, row: Row, group: str | None) -> None:
        for column in ("label", "hint" if "hint" in row.cells else "guidance_hint"):
            if words := self.words(row, column, group):
                entry[column.removeprefix("guidance_")] = words
        if condition := self.formula(name, row, "relevant", group, "boolean"):
            entry["when"] = condition.text

    def words(self, row: Row, column: str, group: str | None) -> Words:
        written = row.cells.pop(column, None)
        return self._words(written, group) if written else ""

    def _words(self, written: dict[str, str], group: str | None) -> Words:
        def expression_for(placeholder: str) -> str | None:
            with suppress(Untranslatable):
                return Formulas(self.conversion, group).translate(placeholder).text
            self.conversion.leave_out(Message("%(placeholder)s was kept as plain text.", placeholder=placeholder))
            return None

        return self.languages.words(
            {key: templated(text, _PLACEHOLDER, expression_for) for key, text in written.items()}
        )

    def formula(
        self, name: str, row: Row, column: str, group: str | None, kind: Kind | None = None, wrapper: str = "{}"
    ) -> Term | None:
        if written := row.take(column):
            try:
                return Formulas(self.conversion, group, row.path).translate(wrapper.format(written), kind)
            except Untranslatable:
                self._report_untranslated(name, column, written)
        return None

    def _report_untranslated(self, name: str, column: str, formula: str) -> None:
        self.conversion.leave_out_properties(name, [f"{column} ({formula[:200]})"])

    def _note(self, name: str, row: Row, group: str | None) -> list[Entry]:
        note: Entry = {"type": "guidance"}
        self.describe(note, name, row, group)
        text = note.pop("label", None) or note.pop("hint", None)
        self.conversion.leave_out_properties(name, row.cells if text else ["note"])
        return [{**note, "text": text}] if text else []

    def _range(self, name: str, row: Row) -> tuple[str, Entry]:
        given = dict(re.findall(r"(\w+)\s*=\s*(-?[0-9.]+)", row.take("parameters").lower()))
        numbers = {"start": "1", "end": "10", "step": "1"} | {key: n for key, n in given.items() if is_number(n)}
        if numbers["step"] != "1":
            self.conversion.leave_out_properties(name, [f"step={numbers['step']}"])
        least, most = sorted((numbers["start"], numbers["end"]), key=float)
        return "decimal" if "." in "".join(numbers.values()) else "integer", {"min": least, "max": most}

    def _options(self, name: str, select: re.Match[str], row: Row, group: str | None) -> Entry:
        choices = self.lists.get(("external" in select["kind"].lower(), select["list"].casefold()))
        if not choices or select["file"]:
            self.conversion.note_missing_list(name, select["list"])
            return {}
        self.conversion.count_options(len(choices))
        options: dict[str, Words] = {}
        for choice in choices:
            label = self._words(choice.cells.get("label") or {"": choice.peek("name")}, group)
            if options.setdefault(choice.peek("name"), label) != label:
                self.conversion.leave_out_properties(select["list"], [f"label ({choice.peek('name')})"])
        other = ["other"] if select["other"] and "other" not in options else []
        offered: Entry = {}
        if written := row.take("choice_filter"):
            try:
                offered = {
                    "options_from": self._filter(written, choices, other, Formulas(self.conversion, group, row.path))
                }
                self.filtered_on |= {column_name(word) for word in re.findall(r"[\w-]+", written)}
            except Untranslatable:
                self._report_untranslated(name, "choice_filter", written)
        return {"options": options | {value: Message("Other").in_every_language() for value in other}, **offered}

    def _filter(self, formula: str, choices: list[Row], always: list[str], place: Formulas) -> str:
        """Translate a choice filter. Portal has no columns for choices, so their values go into the condition."""
        blank = {column: "" for choice in choices for column in choice.cells}
        by_condition: dict[str, list[str]] = defaultdict(list, {"true": always} if always else {})
        for choice in choices:
            columns = blank | {column: choice.peek(column) for column in choice.cells}
            condition = replace(place, choice=columns).translate(formula, "boolean").within(OR)
            by_condition[condition] = [*by_condition[condition], choice.peek("name")]
        by_condition.pop("false", None)
        lists = {condition: f"[{', '.join(map(quoted, names))}]" for condition, names in by_condition.items()}
        parts = [
            names if condition == "true" else f"({names} if {condition} else [])" for condition, names in lists.items()
        ]
        return checked(" + ".join(parts) or "[]")

    def _read_default(self, name: str, field: Entry, row: Row, group: str | None) -> None:
        if not takes(field, "default") or not (written := row.peek("default")):
            return
        if re.search(r"\$\{|^[\w:-]+\(.*\)|^\.\./", written):
            if prefill := self.formula(name, row, "default", group, "time" if field["type"] == "time" else None):
                field["prefill"] = prefill.text
            return
        row.take("default")
        if field["type"] == "boolean":
            field["default"] = not _is_no(written)
        else:
            field["default"] = written.split() if field["type"] == "choices" else written

    def finish(self) -> None:
        for name, answer, field, row in self.unchecked:
            self._read_requirement(name, answer, row)
            self._read_constraint(name, answer, field, row)
            if _is_no(row.peek("read_only")):
                row.take("read_only")
            self.conversion.leave_out_properties(name, row.cells)
        for (_, list_name), choices in self.lists.items():
            columns = (column for choice in choices for column in choice.cells)
            used = {"name", "label", *self.filtered_on}
            self.conversion.leave_out_properties(list_name, (column for column in columns if column not in used))

    def _read_requirement(self, name: str, answer: NamedField, row: Row) -> None:
        written = row.take("required")
        if is_yes(written) or _is_no(written):
            return
        try:
            condition = Formulas(self.conversion, answer.group, row.path).translate(written, "boolean").text
            message = self.words(row, "required_message", None)
            self.conversion.require_when(answer, condition, message)
        except Untranslatable:
            self._report_untranslated(name, "required", written)

    def _read_constraint(self, name: str, answer: NamedField, field: Entry, row: Row) -> None:
        if not (written := row.take("constraint")):
            return
        message = self.words(row, "constraint_message", None)
        if (regex := _REGEX.fullmatch(straightened(written))) and takes(field, "pattern"):
            if is_pattern(pattern := regex[1] or regex[2] or ""):
                field |= {"pattern": pattern} | ({"message": message} if message else {})
                return
        # Bounds explain themselves, but only a rule can carry the author's own message.
        elif not message and (bounds := _bounds(written, field)):
            field |= bounds
            return
        try:
            check = Formulas(self.conversion, answer.group, row.path).translate(written, "boolean").text
            blank = answer.is_blank(answer.group)
            wording = message or Message("This answer is not allowed.").in_every_language()
            self.conversion.add_rule(answer, f"{blank} or ({check})", wording)
        except Untranslatable:
            self._report_untranslated(name, "constraint", written)


def _bounds(constraint: str, field: Entry) -> Entry | None:
    """Read `. >= 1 and . < 10` as a minimum and a maximum, if that says exactly the same."""
    kind, bounds = FIELD_TYPES[field["type"]], {}
    measure = "string-length" if kind.is_free_text else _MEASURES.get(kind.stores, "?")
    for part in re.split(r"\s+and\s+", constraint):
        found = _BOUND.fullmatch(part)
        if not found or kind.has_rows or not takes(field, "min") or not found[1].startswith(measure):
            return None
        key, bound = "min" if found[2][0] == ">" else "max", found[3]
        if key in bounds or key in field or not (bound == "today()" if kind.stores is date else is_number(bound)):
            return None
        if "=" not in found[2]:
            if field["type"] == "decimal" or "." in bound:
                return None
            shift = 1 if key == "min" else -1
            bound = f"today() {'+' if shift > 0 else '-'} 1" if kind.stores is date else str(int(bound) + shift)
        bounds[key] = bound
    return bounds
