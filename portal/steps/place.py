"""The steps that wait for a place, and that give one back."""

from collections.abc import Iterator
from dataclasses import dataclass

from portal.engine import places
from portal.engine.run import Run
from portal.engine.state import Token, TokenState
from portal.engine.work import await_result, finish
from portal.i18n import Message
from portal.steps.base import Completion, Offer, Output, Work
from portal.workflow.keys import STRING, Holds, Key
from portal.workflow.menus import among
from portal.workflow.model import Step, Workflow
from portal.workflow.problems import Problem, suggesting
from portal.workflow.text import Text

_QUESTION = among(
    STRING.but(holds=Holds.ANSWER), lambda at: {path: at.label(path) for path in at.workflow.place_fields}
)
_LABEL = Message("Question that takes the place")


@dataclass(frozen=True)
class AwaitPlace(Work):
    place: str

    markers = ("place",)
    keys = (Key("place", _QUESTION, "Parks until the case has this place.", _LABEL, is_required=True),)
    completion = Completion.RESULT
    sentences = {
        "place.given": Message("The case moved up from the waiting list, and has a place."),
        "place.freed": Message("A place that the case held was freed."),
    }
    offer = Offer("place", Message("Wait for a place"), Message("The case waits until its turn comes on the list."))

    def enter(self, run: Run, token: Token) -> None:
        claims = places.claims_of(run.workflow, self.place, run.scope(token).answers(self.place.partition(".")[0]))
        await_result(run, token, TokenState.PARKED)
        run.transaction_effects += [places.AskAgain(claims), places.AwaitPlaces(token.number, tuple(claims))]

    def withdraw(self, run: Run, token: Token) -> None:
        """Do nothing: the case keeps its rank until it ends or gives the place back."""

    def outputs(self) -> dict[str, Output]:
        return {"outcome": Output(options={places.HELD: Text.from_message(Message("Place obtained"))})}

    def caption(self, workflow: Workflow, language: str) -> Message:
        return Message("Waits for a place")

    def problems(self, step: Step, workflow: Workflow) -> Iterator[Problem]:
        yield from _problems(self.place, step, workflow)
        if places.fields_under(workflow, self.place) and not _may_come_before(self.place, step, workflow):
            early = Message("“%(other)s” cannot have been answered yet here: no path leads from it to “%(step)s”.")
            yield Problem(step.line, early.with_values(other=self.place.partition(".")[0], step=step.name))

    @property
    def awaited_place(self) -> str:
        return self.place


@dataclass(frozen=True)
class Release(Work):
    release: str

    markers = ("release",)
    keys = (Key("release", _QUESTION, "Gives this place back.", _LABEL, is_required=True),)
    completion = Completion.IMMEDIATE
    sentences = {}
    offer = Offer("release", Message("Give a place back"), Message("The place goes to the next case on the list."))

    def enter(self, run: Run, token: Token) -> None:
        places.give_back(run, places.fields_under(run.workflow, self.release))
        finish(run, token, {}, "step.finished")

    def withdraw(self, run: Run, token: Token) -> None:
        """Do nothing: it has started nothing."""

    def outputs(self) -> dict[str, Output]:
        return {}

    def caption(self, workflow: Workflow, language: str) -> Message:
        return Message("Gives the place back")

    def problems(self, step: Step, workflow: Workflow) -> Iterator[Problem]:
        return _problems(self.release, step, workflow)


def _problems(path: str, step: Step, workflow: Workflow) -> Iterator[Problem]:
    if not places.fields_under(workflow, path):
        wrong = Message("“%(path)s” is not a question that takes a place.", path=path[:200])
        yield Problem(step.line, suggesting(wrong, path, workflow.place_fields))


def _may_come_before(path: str, step: Step, workflow: Workflow) -> bool:
    """Say whether the question's form can precede the step. It can if no flow leads there yet."""
    earlier = workflow.graph.leading_to(step.name)
    return workflow.start not in earlier or path.partition(".")[0] in earlier
