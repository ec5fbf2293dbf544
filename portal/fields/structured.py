"""What the types share whose answer has named parts, each of which is a field."""

from abc import abstractmethod
from collections.abc import Sequence

from portal.fields import keys
from portal.fields.base import Field, FieldType
from portal.fields.bound import BoundField
from portal.fields.parsing import WRONG_TYPE, Mistake
from portal.workflow.keys import Key
from portal.workflow.values import Answers, Value


class Structured(FieldType):
    control, stores = "parts", dict
    own_keys: tuple[Key, ...] = (keys.REQUIRED, keys.PREFILL, keys.AUTOCOMPLETE)
    is_container = True

    @abstractmethod
    def parts(self, field: Field) -> Sequence[Field]:
        """List the parts. Give the same objects each time: a WTForms class is built once for them."""

    def load(self, bound: BoundField, value: Value) -> None:
        if not isinstance(value, dict | None):
            raise Mistake(WRONG_TYPE)
        parts = bound.open(tuple(self.parts(bound.spec)), f"{bound.name}.")
        bound.parts = [parts.read(bound.scope, {}, value or {}, bound.is_shown)]

    def read(self, bound: BoundField) -> Answers | None:
        if not bound.is_blank:
            return bound.parts[0].answers
        bound.parts[0].clear_mistakes()
        return None

    def samples(self, bound: BoundField, literals: list[Value]) -> list[Value]:
        """Start from each part's first sample, and vary one part at a time."""
        self.load(bound, None)
        tried = {each.spec.name: each.kind.samples(each, literals) for each in bound.parts[0].questions}
        first = {name: values[0] for name, values in tried.items() if values}
        return [first, *(first | {name: value} for name, values in tried.items() for value in values[1:])]

    def are_samples_guessed(self, field: Field) -> bool:
        return True
