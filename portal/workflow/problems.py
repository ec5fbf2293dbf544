"""What can be wrong with a workflow file, and where."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches

from portal.errors import Refusal
from portal.i18n import Message


@dataclass(frozen=True)
class Problem:
    line: int
    message: Message
    step: str | None = None
    is_warning: bool = False


class InvalidWorkflow(Refusal):
    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = sorted(dict.fromkeys(problems), key=lambda problem: problem.line)
        first = self.problems[0]
        super().__init__(Message("Line %(line)s: %(problem)s", line=first.line, problem=first.message))


def invalid(line: int, message: Message) -> InvalidWorkflow:
    return InvalidWorkflow([Problem(line, message)])


class Problems(list[Problem]):
    """Gathers mistakes, so that an author sees several in one run."""

    @contextmanager
    def gathering(self, step: str | None = None) -> Iterator[None]:
        try:
            yield
        except InvalidWorkflow as error:
            self.extend(Problem(found.line, found.message, found.step or step) for found in error.problems)

    def raise_if_any(self) -> None:
        if self:
            raise InvalidWorkflow(self)


def suggesting(message: Message, wrong: str, known: Iterable[str]) -> Message:
    close = get_close_matches(wrong.lower()[:100], list(known), n=1)
    return Message("%(problem)s Did you mean “%(name)s”?", problem=message, name=close[0]) if close else message
