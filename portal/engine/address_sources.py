"""Finds the answers in which a task's addresses were typed, so that staff can correct them there."""

from dataclasses import dataclass

from portal.engine import people
from portal.engine.run import Run
from portal.engine.state import Token
from portal.workflow.reads import paths_read


@dataclass(frozen=True)
class AddressSource:
    """The field of a form in which one of a task's addresses was typed."""

    step: str
    field: str
    answer: int
    address: str | None  # None for what is not an address, or was left blank


def address_sources(run: Run, token: Token) -> list[AddressSource]:
    """Find the answers from which a task has its addresses."""
    step = run.step(token)
    if not step.task or token.role:
        return []
    read = paths_read(run.workflow.applicant if token.for_applicant else (step.task.assign, step.for_each))
    sources = []
    for name, field in sorted({path[:2] for path in read if len(path) > 1 and path[0] in token.sees}):
        answer = run.answer(token.sees[name])
        form = run.workflow.steps[name].fields if name in run.workflow.steps else {}
        if field in form and isinstance(answer.values, dict):
            value = answer.values.get(field)
            held = [each for each in token.recipients if people.with_address(value, each, "") != value]
            sources += [AddressSource(name, field, answer.number, address) for address in held]
            if not token.recipients and len(read) == 1 and not token.fan and not isinstance(value, list | dict):
                sources.append(AddressSource(name, field, answer.number, None))
    return sources
