"""Keeps the `tables` key in step with the questions that read it, and a table's sample with its columns."""

from collections.abc import Callable, Mapping

from portal.designer.editing.document import YamlDocument
from portal.designer.editing.naming import every_field
from portal.designer.editing.outline import Data, Path, as_list
from portal.errors import Refusal
from portal.fields.choice import sample_options
from portal.fields.registry import type_of
from portal.i18n import Message
from portal.workflow.tables import COLUMN_TYPES


def _placeholder() -> dict[str, Data]:
    return {
        "sample": [
            {"key": key, **{f"label_{language}": words for language, words in label.items()}}
            for key, label in sample_options().items()
        ]
    }


def made_up_row(number: int, columns: Mapping[str, str]) -> dict[str, Data]:
    """Make a sample row that describes nobody. `columns` gives the type of each."""
    cells = {name: COLUMN_TYPES[kind].example for name, kind in columns.items()}
    return {"key": f"sample{number}", "label_en": f"Example {number}", "label_fr": f"Exemple {number}", **cells}


def declare_table(document: YamlDocument, field: Path, on_site: Callable[[str], Data] = lambda name: None) -> None:
    """Declare the table that a field names, if the file does not, so that naming one is enough to offer its rows."""
    data, declared = document.get(field), document.get(("tables",)) or {}
    if type_of(data).reads_table and (name := data.get("table")) and name not in declared:
        document.put(("tables", name), _placeholder() if (table := on_site(name)) is None else table)


def drop_placeholder(document: YamlDocument, name: str) -> None:
    """Remove the table that a new question came with, once nothing reads it. No site has it, so it stops publishing."""
    if document.get(("tables", name)) == _placeholder() and not _is_named(document.get(("steps",)), name):
        document.remove(("tables", name) if len(document.get(("tables",))) > 1 else ("tables",))


def _is_named(data: Data, table: str) -> bool:
    if isinstance(data, dict):
        return data.get("table") == table or _is_named(list(data.values()), table)
    if isinstance(data, list):
        return any(_is_named(each, table) for each in data)
    return f"tables.{table}" in (data or "")


def follow_table(document: YamlDocument, old: str, new: str | None) -> None:
    """Rename a table in the questions that read it. With None it is being removed, which they forbid."""
    for step, keys in document.get(("steps",)).items():
        for path, field in list(every_field((keys or {}).get("form"), ("steps", step, "form"))):
            if type_of(field).reads_table and field["table"] == old:
                if not new:
                    raise Refusal(Message("A question offers this table’s rows. Give it another table first."))
                document.put((*path, "table"), new)


def follow_column(document: YamlDocument, table: Path, old: str, new: str | None) -> None:
    """Rename a column in each sample row, or with None remove it."""
    if rows := as_list(document.get((*table, "sample"))):
        kept = [{new if key == old else key: cell for key, cell in row.items() if new or key != old} for row in rows]
        document.put((*table, "sample"), kept)
