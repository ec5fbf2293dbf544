"""The places that a form's answers ask for. A pool is any named supply of them, such as one row of a table."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from portal.errors import WrongEntry
from portal.fields.base import Field, answer_fields
from portal.i18n import Message
from portal.workflow.values import Value, values_at

if TYPE_CHECKING:
    from portal.fields.bound import BoundField


@dataclass(frozen=True)
class Claim:
    """A request for one place."""

    pool: str  # "KIND:SOURCE:…", unique within a tenant
    label: str
    capacity: int  # for a case in memory. A real one goes by the pool's source.
    may_wait: bool = False
    within: str | None = None  # a larger pool that a scenario may fill, as a slot has its calendar


class NoPlaceLeft(WrongEntry):
    """A pool cannot meet a claim. `field` is the question, or the group that holds it."""

    def __init__(self, path: str, claim: Claim) -> None:
        message = Message("There are not enough places left for “%(name)s”. Make another choice.", name=claim.label)
        super().__init__(path.split(".")[1], message)
        self.pool = claim.pool

    def mark(self, questions: "Iterable[BoundField]") -> None:
        """Make it the mistake of each question that asks for the same pool."""
        for each in questions:
            if each.kind.takes_places(each.spec) and any(
                claim.pool == self.pool for claim in each.kind.claims(each.spec, each.data)
            ):
                each.mistake = self.message


def place_fields(fields: Iterable[Field], owner: str) -> Iterator[tuple[str, Field]]:
    """Yield each question that takes places, with its path."""
    for each in answer_fields(fields):
        if each.kind.takes_places(each):
            yield f"{owner}.{each.name}", each
        yield from place_fields(each.fields, f"{owner}.{each.name}")


def claims_in(values: Value, path: list[str], field: Field) -> Iterator[Claim]:
    """Yield what one question asks for, in every row. `path` leads from `values` down to it."""
    return (claim for value in values_at(values, path) for claim in field.kind.claims(field, value))
