"""Makes a draft ready to leave its site in an archive, and takes in one that comes from another."""

from contextlib import suppress
from dataclasses import dataclass, replace

from portal.analysis.scenarios import ScenarioResult, run_scenarios
from portal.designer.drafts import Draft
from portal.designer.editing.document import YamlDocument
from portal.designer.editing.outline import Data, as_list
from portal.designer.editing.tables import made_up_row
from portal.designer.library import examples
from portal.loader import load_workflow
from portal.loader.archives import Archive, write_archive
from portal.loader.calendars import write_calendar
from portal.loader.files import file_names
from portal.services.appointments.reading import calendar_named
from portal.services.sites import Site
from portal.services.workflow_files import add_files, files_of, with_stored_files
from portal.store import tables as store
from portal.workflow.files import file_digest, pin_files, pinned_files
from portal.workflow.model import Workflow
from portal.workflow.problems import InvalidWorkflow
from portal.workflow.tables import DeclaredTable


@dataclass(frozen=True)
class Package:
    key: str
    text: str
    files: dict[str, bytes]
    missing_files: list[str]
    replaced_rows: dict[str, int]  # by table, the sample rows that are the site's own
    dropped_scenarios: list[str]  # the names of those that needed such rows

    def as_archive(self) -> bytes:
        return write_archive(self.key, self.text, self.files)


def pack(draft: Draft, workflow: Workflow) -> Package:
    """Gather a sound draft and its files. Sample rows that are also in the site's tables are left out."""
    site, document = draft.site, draft.validation.document()
    _describe_calendars(site, workflow, document)
    real = {name: keys for name, table in workflow.tables.items() if (keys := _real_keys(site, table))}
    for name, keys in real.items():
        path = ("tables", name, "sample")
        document.put(path, _without(keys, workflow.tables[name], as_list(document.get(path))))
    dropped = _drop_failing_scenarios(site, document) if real else []
    stored, names = files_of(site.id, draft.source), file_names(workflow)
    files = {name: stored[name] for name in names if name in stored}
    return Package(
        draft.key,
        pin_files(document.text, {name: file_digest(content) for name, content in files.items()}),
        files,
        [name for name in names if name not in files],
        {name: len(keys) for name, keys in real.items()},
        dropped,
    )


def unpack(site: Site, content: bytes) -> str:
    """Store an archive's files, and give its workflow's text, which pins them. Raises Refusal."""
    archive = Archive(content)
    names = list(pinned_files(text := archive.text()))  # all that is known of a text with errors
    with suppress(InvalidWorkflow):
        names = file_names(load_workflow(text))
    return add_files(site.id, text, archive.files(names))


def _results(site: Site, text: str) -> list[ScenarioResult]:
    workflow, _ = with_stored_files(site.id, load_workflow(text))
    return run_scenarios(workflow, site.calendar)


def _passing(site: Site, text: str) -> set[int]:
    """Give the places of the scenarios that pass."""
    return {place for place, each in enumerate(_results(site, text)) if each.passed}


def _drop_failing_scenarios(site: Site, document: YamlDocument) -> list[str]:
    """Remove the scenarios that fail, and name them. They may quote the rows that are gone."""
    results = _results(site, document.text)
    written = as_list(document.get(("scenarios",)))
    kept = [each for each, result in zip(written, results, strict=True) if result.passed]
    if kept != written:
        # Written afresh, so that no comment or anchor of the others stays behind.
        document.remove(("scenarios",))
        document.update((), {"scenarios": kept} if kept else {})
    return [result.name for result in results if not result.passed]


def _describe_calendars(site: Site, workflow: Workflow, document: YamlDocument) -> None:
    """Give a calendar with no sample the site's desks and hours, unless a scenario rests on its having none."""
    declared = dict(document.get(("calendars",)) or {})
    described = {name: declared.get(name) or {} for name in workflow.calendars}
    for name, each in workflow.calendars.items():
        if not each.has_own_sample and (stored := calendar_named(site, name)) and stored.rules.desks:
            described[name] = {"sample": write_calendar(replace(stored.rules, closures=()))}
    if any(described[name] and not declared.get(name) for name in described):
        trial = YamlDocument(document.text)
        trial.put(("calendars",), described)
        if _passing(site, document.text) <= _passing(site, trial.text):
            document.put(("calendars",), described)


def _real_keys(site: Site, table: DeclaredTable) -> set[str]:
    """Give the keys of the sample rows that the site's table has too. Those that ship with Portal are no secret."""
    if not (stored := store.table_by_name(site.id, table.name)):
        return set()
    shipped = [row for each in examples().values() for other in each.tables.values() for row in other.sample]
    return set(store.rows_by_keys(stored.id, [row.key for row in table.sample if row not in shipped]))


def _without(keys: set[str], table: DeclaredTable, written: list[Data]) -> list[Data]:
    """Put a made-up row in place of each of these, so that the form can still be tried."""
    taken = {row.key for row in table.sample}
    numbers = (number for number in range(1, 2 * len(written) + 1) if f"sample{number}" not in taken)
    pairs = zip(table.sample, written, strict=True)
    return [made_up_row(next(numbers), table.columns) if row.key in keys else data for row, data in pairs]
