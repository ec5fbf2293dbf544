"""The reference of another case.

Only its form is checked. Whether that case exists is found out after sending, and shown to staff alone.
"""

from collections.abc import Iterable, Iterator

from portal.fields.base import Field, answer_fields
from portal.fields.bound import BoundField
from portal.fields.line import SHORT, Code
from portal.fields.parsing import Mistake
from portal.i18n import Message
from portal.references import read_reference
from portal.workflow.values import Value


class CaseReference(Code):
    name, label = "case", Message("Reference of another case")
    attributes = SHORT | {"spellcheck": "false", "autocapitalize": "characters"}
    job = "link_named_cases"

    def parse(self, bound: BoundField, text: str) -> str:
        if not (reference := read_reference(text)):
            raise Mistake(Message("Enter a reference of 8 letters and digits, such as 7K3M-9QXD."))
        return reference

    def advice(self, bound: BoundField) -> Message:
        return Message("It is in the emails about that request, and looks like 7K3M-9QXD.")

    def examples(self, bound: BoundField, texts: list[str]) -> list[str]:
        return ["7K3M-9QXD", "7K3M-9QXE"]


def references_in(fields: Iterable[Field], answers: Value) -> Iterator[str]:
    """Yield the references that a step's answers, or its rows or items, give to these fields."""
    if isinstance(answers, list):
        yield from (reference for row in answers for reference in references_in(fields, row))
    elif isinstance(answers, dict):
        for each in answer_fields(fields):
            value = answers.get(each.name)
            if isinstance(each.kind, CaseReference) and isinstance(value, str):
                yield from filter(None, [read_reference(value)])
            else:
                yield from references_in(each.fields, value)
