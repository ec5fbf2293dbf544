"""Says which answers a start form may be given before its person sees it: by an earlier case, or by a table's row."""

from collections.abc import Iterable

from portal.fields.base import Field, answer_fields
from portal.fields.rows import table_of
from portal.workflow.model import Workflow
from portal.workflow.values import Answers, Value


def start_fields(workflow: Workflow) -> tuple[Field, ...]:
    task = workflow.steps[workflow.start].task
    return task.form if task else ()


def can_be_given_ahead(field: Field) -> bool:
    """Say whether an answer may be filled in for someone. They take a place or give a consent anew each time."""
    return field.kind.is_asked and field.kind.can_be_given_ahead and not field.kind.takes_places(field)


def fields_for_cells(workflow: Workflow) -> dict[str, Field]:
    """Give, by name, the questions of the start form that one cell of a table can fill."""
    fields = filter(can_be_given_ahead, answer_fields(start_fields(workflow)))
    return {each.name: each for each in fields if not (each.kind.is_container or each.kind.takes_files)}


def reusable_answers(old: Iterable[Field], new: Iterable[Field], answers: Answers, language: str) -> Answers:
    """Keep those of the answers to the `old` questions that mean the same under the `new`."""
    earlier, kept = {each.name: each for each in answer_fields(old)}, {}
    for field in answer_fields(new):
        before, value = earlier.get(field.name), answers.get(field.name)
        if not before or value is None or before.kind.name != field.kind.name:
            continue
        # A prefill is worked out from today's tables and date, so it is newer than any earlier answer.
        if field.prefill or not (can_be_given_ahead(field) and field.settings["reuse"]):
            continue
        if field.kind.has_rows:
            rows = (reusable_answers(before.fields, field.fields, row, language) for row in value)
            kept[field.name] = [row for row in rows if row]
        elif field.kind.reads_table:
            # Only the key is kept, so that the row is read as it is today.
            if isinstance(value, dict) and table_of(before).name == table_of(field).name:
                kept[field.name] = value["key"]
        elif _means_the_same(before, field, value, language):
            kept[field.name] = value
    return kept


def _means_the_same(old: Field, new: Field, value: Value, language: str) -> bool:
    """Say whether an answer reads the same under the new question. A yes or a no also needs the same wording."""
    if isinstance(value, bool):
        return _wording(old, language) == _wording(new, language)
    return old.format(value, language) == new.format(value, language)


def _wording(field: Field, language: str) -> list[str]:
    return [text.render(language) if text else "" for text in (field.label, field.hint)]
