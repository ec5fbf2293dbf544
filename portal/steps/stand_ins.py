"""What the checker runs in place of a step's work, so that it asks for no answer which changes no route."""

from collections.abc import Callable
from dataclasses import replace

from portal.durations import Duration
from portal.steps.base import Work
from portal.steps.compute import Compute
from portal.steps.plain import Plain
from portal.steps.wait import Wait
from portal.workflow.model import Assign, When
from portal.workflow.roles import RoleText


def stand_in(work: Work, is_needed: Callable[[str], bool]) -> Work:
    """Give work that parks where the checker must choose the answers, and computes those that a route needs."""
    if work.task:
        return replace(work.task, assign=Assign(role=RoleText.fixed("anyone")), sign=None)
    is_drawn = work.counter_name and is_needed("value")
    is_chosen = any(output.options and not output.formula for output in (work.outputs() or {}).values())
    if work.parks or is_drawn or is_chosen:
        return Wait(When(Duration(1, "s")))
    if work.formulas:
        return Compute({name: formula for name, formula in work.formulas.items() if is_needed(name)})
    return Plain()
