"""A step that gives the case the next number of a counter."""

import re
from dataclasses import dataclass
from typing import Self

from portal.engine.numbers import DrawNumber
from portal.engine.run import Run
from portal.engine.state import Token
from portal.engine.work import await_result, finish
from portal.i18n import Message
from portal.steps.base import Completion, Offer, Output, Work
from portal.steps.syntax import RESTART
from portal.workflow.keys import STRING, WORD, Key, for_example, read_keys, whole_number
from portal.workflow.model import Workflow
from portal.workflow.nodes import Keys, Node
from portal.workflow.values import Value

FORMAT_LENGTH = 60


def _read_format(node: Node) -> str:
    written = node.string()
    if "{number}" not in written or len(written) > FORMAT_LENGTH or re.search("[{}]", _without_parts(written)):
        advice = Message('Write a format of up to %(limit)s characters, as "%(example)s".')
        raise node.error(advice.with_values(limit=FORMAT_LENGTH, example="A-{year}-{number}"))
    return written


def _without_parts(written: str) -> str:
    return written.replace("{year}", "").replace("{number}", "")


@dataclass(frozen=True)
class Number(Work):
    counter: str
    restart: str
    format: str | None
    digits: int

    markers = ("number",)
    keys = (
        Key(
            "number",
            WORD,
            "Gives the next number of this counter.",
            Message("Name of the counter"),
            hint=Message("All the workflows that name a counter share it."),
            is_required=True,
            attribute="counter",
        ),
        Key("restart", RESTART, "With yearly, each year begins at 1.", Message("Start again at 1"), default="never"),
        Key(
            "format",
            STRING.but(read=_read_format),
            "How the number is written, with {year} and {number}.",
            Message("How the number is written"),
            hint=for_example("A-{year}-{number}"),
        ),
        Key("digits", whole_number(1, 12), "Pads the number with zeros.", Message("Least number of digits"), default=1),
    )
    completion = Completion.IMMEDIATE
    sentences = {}
    offer = Offer("number", Message("Add a number"), Message("The case gets the next number of a register."))

    @classmethod
    def read(cls, given: Keys) -> Self:
        values = read_keys(given, cls.keys)
        return cls(**{**values, "format": values["format"] or ("{number}" if "digits" in given else None)})

    def enter(self, run: Run, token: Token) -> None:
        if (value := _given_before(run, token)) is not None:
            finish(run, token, {"value": value}, "step.finished")
            return
        await_result(run, token)
        year, step = run.calendar.today(run.now).year, None if token.fan else token.step
        run.transaction_effects.append(
            DrawNumber(token.number, self.counter, year, self.restart == "yearly", self.format, self.digits, step)
        )

    def withdraw(self, run: Run, token: Token) -> None:
        """Do nothing: no number is drawn for a token that has gone."""

    def outputs(self) -> dict[str, Output]:
        return {"value": Output(Message("Number"))}

    def caption(self, workflow: Workflow, language: str) -> Message:
        return Message("Gives a number from “%(name)s”", name=self.counter)

    @property
    def counter_name(self) -> str:
        return self.counter


def _given_before(run: Run, token: Token) -> Value:
    """Find the number of this branch's earlier visit. Equal items of a for_each each keep their own."""
    earlier = run.scope(token).answers(token.step) if token.step in token.sees else None
    if isinstance(earlier, list) and token.fan:
        same = [entry for entry in earlier if entry.get("item") == token.item]
        rank = sum(each.item == token.item and each.number < token.number for each in run.items(run[token.fan]))
        earlier = same[rank] if rank < len(same) else None
    return earlier.get("value") if isinstance(earlier, dict) else None
