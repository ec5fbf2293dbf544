"""Finds the flaws of a workflow that loads, before any case meets them. Every finding is a warning."""

from dataclasses import dataclass, field

from portal.i18n import Message
from portal.workflow.model import Workflow
from portal.workflow.problems import Problem


@dataclass(frozen=True)
class Report:
    problems: list[Problem]
    is_complete: bool
    states: int
    notes: list[Message] = field(default_factory=list)  # what was left unexplored, and why


def check(workflow: Workflow) -> Report:
    problems = [
        Problem(step.line, Message("No flow leads from the start to “%(step)s”.", step=name), name, is_warning=True)
        for name, step in workflow.steps.items()
        if name not in workflow.graph.dominators
    ]
    return Report(problems, is_complete=False, states=0)
