"""Menus whose choices come from the workflow itself, for a key's declaration to name."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from portal.i18n import Message
from portal.workflow.keys import Input, Syntax

if TYPE_CHECKING:
    from portal.workflow.model import Step, Workflow

T = TypeVar("T")
Choices = Mapping[str, Message | str]


@dataclass(frozen=True)
class Surroundings:
    """Where a key is being edited."""

    workflow: "Workflow"
    step: "Step"  # the first one, for a key outside any step
    holder: Mapping[str, Any]  # the mapping that holds the key, as it is written
    language: str

    def titles(self, steps: "Iterable[Step]") -> dict[str, str]:
        """Give the steps' titles. Steps with the same title are told apart by their names."""
        titles = {step.name: step.title.render(self.language) for step in steps}
        said = list(titles.values())
        return {name: title if said.count(title) == 1 else f"{title} ({name})" for name, title in titles.items()}

    def label(self, path: str) -> str:
        """Give the labels along `step.field.part`, as “Request › Stays › Week”."""
        first, *names = path.split(".")
        step = self.workflow.steps[first]
        words, fields = [step.title.render(self.language)], step.fields
        for name in names:
            field = fields.get(name)
            words.append(field.label.render(self.language) if field and field.label else name)
            fields = {each.name: each for each in _inner(field)} if field else {}
        return " › ".join(words)


def _inner(field: Any) -> Iterator[Any]:
    for each in field.fields or field.kind.parts(field):
        yield from [each] if each.kind.holds_answer else _inner(each)


def among(syntax: Syntax[T], choices: Callable[[Surroundings], Choices], input: Input = Input.MENU) -> Syntax[T]:
    """Declare a value that the designer offers from a list. The loader still takes any."""
    return syntax.but(fitted=lambda at: syntax.but(choices=choices(at), input=input))


def any_document(at: Surroundings) -> Choices:
    return at.titles(step for step in at.workflow.steps.values() if step.work.document)


def own_questions(at: Surroundings) -> Choices:
    return {name: field.label.render(at.language) if field.label else name for name, field in at.step.fields.items()}


def any_answer(at: Surroundings) -> Choices:
    """List each step's answers, and the parts of those that are not rows."""
    found = {}
    for step in at.workflow.steps.values():
        for name, field in step.fields.items():
            parts = () if field.kind.has_rows else field.kind.parts(field)
            for path in (f"{step.name}.{name}", *(f"{step.name}.{name}.{part.name}" for part in parts)):
                found[path] = at.label(path)
        for name, output in (step.work.outputs() or {}).items():
            if heading := output.heading(at.language) or (
                output.options and Message("Outcome").in_language(at.language)
            ):
                found.setdefault(f"{step.name}.{name}", f"{at.label(step.name)} › {heading}")
    return found
