"""From a file to a Workflow, or to every mistake that can be found in it."""

from collections.abc import Iterator
from itertools import combinations

from portal.i18n import Message
from portal.loader.calendars import link_calendars
from portal.loader.cancellation import cancellation_problems
from portal.loader.reports import report_problems
from portal.loader.settings import FORMAT, SETTING_KEYS, WORKFLOW_KEYS, read_moment
from portal.loader.steps import read_step
from portal.loader.tables import link_tables
from portal.loader.timing import timing_problems
from portal.workflow import limits, source
from portal.workflow.keys import names, read_keys
from portal.workflow.model import Workflow
from portal.workflow.names import no_step, undefined_names
from portal.workflow.nodes import Keys
from portal.workflow.problems import Problem, Problems
from portal.workflow.text import Text

__all__ = ["FORMAT", "load_workflow", "read_moment"]


def load_workflow(content: bytes | str) -> Workflow:
    """Read and check a workflow file. Raises InvalidWorkflow."""
    text = source.decode(content)
    workflow = _read_workflow(source.parse(text).keys(names(WORKFLOW_KEYS)), text)
    link_tables(workflow)
    workflow = link_calendars(workflow)
    Problems(undefined_names(workflow)).raise_if_any()
    Problems(cancellation_problems(workflow)).raise_if_any()
    Problems((*timing_problems(workflow), *report_problems(workflow))).raise_if_any()
    Problems(_joins_that_wait_for_each_other(workflow)).raise_if_any()
    return workflow


def _read_workflow(keys: Keys, text: str) -> Workflow:
    if keys["format"].value != str(FORMAT):
        raise keys["format"].error(Message("This Portal reads “format: %(format)s” only.", format=FORMAT))
    entries = list(keys["steps"].entries())
    if len(entries) > limits.STEPS:
        raise keys["steps"].error(Message("A workflow has at most %(limit)s steps.", limit=limits.STEPS))
    problems, steps = Problems(), {}
    for name, node in entries:
        with problems.gathering(str(name.value)):
            steps[name.string()] = read_step(name, node)
    with problems.gathering():
        values = read_keys(keys, SETTING_KEYS)
        for first in ("start", "on_cancel"):
            if first in keys and values[first] not in keys["steps"].key_lines:
                raise keys[first].error(no_step(values[first], keys["steps"].key_lines))
        if keys.flag("confirm_email") and "applicant" not in keys:
            raise keys["confirm_email"].error(
                Message("Say which answer holds the address to confirm, with “applicant”.")
            )
        if keys.flag("reuse") and not ("applicant" in keys or keys.flag("sign_in")):
            raise keys["reuse"].error(Message("Say whose a case is, with “applicant”, so that they can start from it."))
        values["listed"] = values["listed"] and not values["schedule"]
        values["title"] = values["title"] or Text.from_name(values["key"])
        workflow = Workflow(steps=steps, source=text, scenarios=keys.given.get("scenarios"), **values)
    problems.raise_if_any()
    return workflow


def _joins_that_wait_for_each_other(workflow: Workflow) -> Iterator[Problem]:
    graph = workflow.graph
    waiting_for_all = [
        step for step in workflow.joins if step.join and step.join.wait == "all" and step.name in graph.dominators
    ]
    for one, other in combinations(waiting_for_all, 2):
        feed_each_other = one.name in graph.feeders(other.name) and other.name in graph.feeders(one.name)
        # If one always fires before the other is reached, the two are never waiting for the same cohort.
        in_order = one.name in graph.dominators[other.name] or other.name in graph.dominators[one.name]
        if feed_each_other and not in_order:
            message = Message(
                "The joins “%(one)s” and “%(other)s” could each wait for the other.", one=one.name, other=other.name
            )
            yield Problem(other.line, message, other.name)
