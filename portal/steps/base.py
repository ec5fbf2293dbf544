"""What every kind of step must say about itself."""

from abc import abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING, ClassVar, Protocol, Self

from portal.engine.changes import Invite
from portal.engine.run import Run
from portal.engine.state import Token
from portal.fields.places import place_fields
from portal.i18n import Message
from portal.workflow.expressions import Expression
from portal.workflow.keys import Key, read_keys
from portal.workflow.model import Step, Workflow
from portal.workflow.names import Known, Shape
from portal.workflow.nodes import Keys
from portal.workflow.problems import Problem
from portal.workflow.text import Text
from portal.workflow.values import Answers

if TYPE_CHECKING:
    from portal.fields.base import Field
    from portal.steps.document import Document
    from portal.steps.task import Task


class Completion(Enum):
    """What ends a step's work, and so which move of a scenario or of Try ends it."""

    IMMEDIATE = auto()  # it never parks
    ANSWER = auto()  # a person answers
    CLOCK = auto()
    SIGNAL = auto()
    RESULT = auto()  # a job, a transaction effect or another case gives a result, or fails


@dataclass(frozen=True)
class Output:
    """One answer of a step that is not a field of a form. With no formula and no options, it can be anything."""

    label: Text | Message | None = None  # on pages and in exports; with None it has no column
    formula: Expression | None = None  # what gives it, on entering
    options: Mapping[str, Text] | None = None  # every value that it can have, the usual one first

    def heading(self, language: str) -> str:
        if isinstance(self.label, Text):
            return self.label.render(language)
        return self.label.in_language(language) if self.label else ""


@dataclass(frozen=True)
class Offer:
    """How the designer offers to add a step of some kind. It then asks for the kind's keys."""

    name: str  # in the page's address
    label: Message
    explanation: Message
    is_common: bool = False  # the others are listed in a fold


class Work(Protocol):
    """What a step does. A kind is a frozen dataclass that inherits from this, with one attribute for each key."""

    markers: ClassVar[tuple[str, ...]]  # any of these keys makes a step of this kind
    keys: ClassVar[tuple[Key, ...]]  # the markers among them, in the designer's order
    completion: ClassVar[Completion]
    sentences: ClassVar[Mapping[str, Message]]  # for the trail, by the type of each event that only this kind records
    offer: ClassVar[Offer | None] = None
    can_remind: ClassVar[bool] = False  # although it has no task

    @abstractmethod
    def enter(self, run: Run, token: Token) -> None:
        """Park the token or finish it. Expressions come first, so that one that fails leaves nothing half done."""

    @abstractmethod
    def withdraw(self, run: Run, token: Token) -> None:
        """Undo what entering started, when a parked token is withdrawn, skipped or timed out."""

    @abstractmethod
    def outputs(self) -> Mapping[str, Output] | None:
        """List its answers by name, `outcome` among them, or return None if a program may give any."""

    @abstractmethod
    def caption(self, workflow: Workflow, language: str) -> Message | str:
        """Say in a few words what it does, for the diagram."""

    # The rest follows from the above, or concerns only the kinds that override it.

    @classmethod
    def read(cls, given: Keys) -> Self:
        return cls(**read_keys(given, cls.keys))

    @property
    def parks(self) -> bool:
        return self.completion is not Completion.IMMEDIATE

    @property
    def keeps_case_open(self) -> bool:
        """Say whether a case must wait for it. If not, it is withdrawn once the other branches have ended."""
        return True

    @property
    def formulas(self) -> dict[str, Expression]:
        return {name: output.formula for name, output in (self.outputs() or {}).items() if output.formula}

    def remind(self, run: Run, token: Token) -> None:
        """Ask again whoever a parked token waits for."""
        run.effects.append(Invite(token.number, is_reminder=True))

    def with_result(self, run: Run, token: Token, result: Answers) -> Answers:
        """Give its answers, from the result that it waited for."""
        return result

    def answers_at(self, standing: str, is_again: bool) -> Answers | None:
        """Give the answers with which it ends when the case's standing as a duplicate changes, or None to wait on."""
        return None

    def is_opaque(self, name: str) -> bool:
        """Say whether the file tells too little of an answer to list its values. "" names them all."""
        if (outputs := self.outputs()) is None:
            return True
        return any(name in ("", own) and not (output.formula or output.options) for own, output in outputs.items())

    def options_of(self, name: str) -> Mapping[str, Text]:
        output = (self.outputs() or {}).get(name)
        return output.options or {} if output else {}

    def field_at(self, name: str) -> "Field | None":
        """Find a question of its form, as `field` or `group.field`."""
        return None

    def currency_of(self, name: str, workflow: Workflow) -> str | None:
        """Give the currency with which texts quote this answer, if they do."""
        return None

    def shape(self) -> dict[str, Shape | None] | None:
        """Give the names that an expression may read from it, or None for any."""
        return None if (outputs := self.outputs()) is None else dict.fromkeys(outputs)

    def scopes(self, known: Known, own: Known) -> Iterator[tuple[object, Known]]:
        """Pair each of its parts with the names that it sees. `own` adds the answers that the step is being given."""
        yield self, known

    def problems(self, step: Step, workflow: Workflow) -> Iterator[Problem]:
        """Find the mistakes that show only once the whole file is read."""
        yield from ()

    def site_problems(self, roles: Collection[str]) -> Iterator[Message]:
        """Find what it names that this installation lacks."""
        yield from ()

    def needs(self) -> Sequence[Expression | str | None]:
        """List the values of which one at least must have been answered before it can do its work."""
        return ()

    def place_fields(self, step: str) -> "Iterator[tuple[str, Field]]":
        """Yield each question of its form that takes places, with its path."""
        return place_fields(self.task.form if self.task else (), step)

    @property
    def task(self) -> "Task | None":
        """The form that a person answers here."""
        return None

    @property
    def document(self) -> "Document | None":
        """The document that is written here."""
        return None

    @property
    def sealed_document(self) -> str | None:
        """The step whose document is sealed here."""
        return None

    @property
    def payment_provider(self) -> str | None:
        """The provider through which a payment is asked for here."""
        return None

    @property
    def awaited_signal(self) -> str | None:
        return None

    @property
    def awaited_place(self) -> str | None:
        """The path of the question whose place is waited for here."""
        return None

    @property
    def counter_name(self) -> str | None:
        return None

    @property
    def child_workflow(self) -> str | None:
        return None
