"""The places of a list's cases: for the map, and as GeoJSON."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import chain, islice

from portal import current
from portal.fields.base import Field, answer_fields, has_points
from portal.i18n import pick
from portal.services.casework.case_list import Filters, Line, every_line
from portal.services.identity.staff import Staff
from portal.services.records.downloads import Download
from portal.services.sites import Site, record_site_event
from portal.services.workflows import Published, outline_of
from portal.store.database import atomically
from portal.store.history import histories
from portal.workflow.values import Value

MOST_ON_A_MAP = 1000
_READ_TOGETHER = 200


@dataclass(frozen=True)
class CaseLocation:
    line: Line
    path: str  # the step and the field
    words: str
    point: tuple[Decimal, Decimal] | None  # None if only an address was given


def workflows_with_points(filters: Filters) -> list[Published]:
    def asks(form: Published) -> bool:
        return any(has_points(step.fields.values()) for step in form.workflow.steps.values())

    return list(filter(asks, filters.workflows))


def locations_of(site: Site, reader: Staff, filters: Filters, language: str) -> Iterator[CaseLocation]:
    """Give the places in the latest answers of the cases that the list would show this reader, in its order."""
    filters.answers.require_valid()
    mapped = workflows_with_points(filters)
    lines = every_line(site, reader, replace(filters, readable=mapped), language) if mapped else iter(())
    return chain.from_iterable(_read(batch, language) for batch in iter(lambda: [*islice(lines, _READ_TOGETHER)], []))


def _read(lines: list[Line], language: str) -> Iterator[CaseLocation]:
    answers = {past.case.id: past.latest_answers for past in histories([line.case for line in lines])}
    for line in lines:
        for step in outline_of(line.case).steps.values():
            given = answers.get(line.case.id, {}).get(step.name)
            for path, field, value in _located(step.fields.values(), given, step.name):
                if (point := field.kind.point(value)) or isinstance(value, dict):
                    yield CaseLocation(line, path, field.format(value, language), point)


def _located(fields: Iterable[Field], answers: Value, path: str) -> Iterator[tuple[str, Field, Value]]:
    """Walk a step's answers, with those of each item and each row."""
    for entry in answers if isinstance(answers, list) else [answers]:
        for field in answer_fields(fields) if isinstance(entry, dict) else ():
            if field.kind.is_on_maps:
                yield f"{path}.{field.name}", field, entry.get(field.name)
            elif field.fields:
                yield from _located(field.fields, entry.get(field.name), f"{path}.{field.name}")


def export_geojson(site: Site, reader: Staff, filters: Filters, language: str) -> Download:
    """Log the export, and give every place as a feature."""
    found = locations_of(site, reader, filters, language)
    about = {"workflow": filters.workflow.workflow.key} if filters.workflow else {}
    atomically(lambda: record_site_event(site, "list.exported", reader.acting(), **about, format="geojson"))

    def chunks() -> Iterator[bytes]:
        yield b'{"type": "FeatureCollection", "features": ['
        for number, each in enumerate(found):
            yield (b",\n" if number else b"\n") + json.dumps(_feature(each, language), ensure_ascii=False).encode()
        yield b"\n]}\n"

    name = f"{about.get('workflow', 'list')}-{site.calendar.today(current.now())}.geojson"
    return Download(name, "application/geo+json", chunks())


def _feature(place: CaseLocation, language: str) -> dict[str, object]:
    case, point = place.line.case, place.point
    return {
        "type": "Feature",
        "geometry": point and {"type": "Point", "coordinates": [float(point[1]), float(point[0])]},
        "properties": {
            "reference": case.reference,
            "workflow": place.line.workflow.key,
            "subject": place.line.subject(language),
            "field": place.path,
            "place": place.words,
            "state": case.state,
            "status": pick(case.status or {}, language),
            "ending": case.ending,
            "created_at": case.created_at.isoformat(),
        },
    }
