"""A step that waits for another program to send the case a signal."""

from dataclasses import dataclass, replace

from portal.engine import timers
from portal.engine.run import Run
from portal.engine.state import Token
from portal.engine.work import finish
from portal.i18n import Message
from portal.steps.base import Completion, Offer, Work
from portal.workflow.keys import WORD, Key
from portal.workflow.model import Workflow


@dataclass(frozen=True)
class Signal(Work):
    signal: str

    markers = ("signal",)
    keys = (
        Key(
            "signal",
            WORD,
            "Parks until this signal is sent to the case.",
            Message("Name of the signal"),
            hint=Message("Another system sends it."),
        ),
    )
    completion = Completion.SIGNAL
    sentences = {"signal.received": Message("The signal “%(name)s” was received.")}
    offer = Offer(
        "signal", Message("Wait for a signal"), Message("The case waits until it is told that something has happened.")
    )

    def enter(self, run: Run, token: Token) -> None:
        if self.signal not in run.case.signals:
            timers.park(run, token)
            return
        kept = dict(run.case.signals)
        data = run.answer(kept.pop(self.signal))
        run.case = replace(run.case, signals=kept)
        finish(run, token, data.values, "step.finished")

    def withdraw(self, run: Run, token: Token) -> None:
        """Do nothing: a signal that comes later is kept for the next token."""

    def outputs(self) -> None:
        return None

    def caption(self, workflow: Workflow, language: str) -> Message:
        return Message("Waits for %(what)s", what=self.signal)

    @property
    def awaited_signal(self) -> str:
        return self.signal
