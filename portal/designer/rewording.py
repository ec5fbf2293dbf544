"""The check speaks to someone who edits the file. Here it names titles, labels and menus instead of keys."""

import re

from portal.analysis import phrases
from portal.i18n import Message
from portal.workflow.model import Step, Workflow

REWORDINGS = {
    phrases.LEAVES_OTHER_BRANCHES.template: Message(
        "The route to “%(to)s” leaves the other branches open, so the case could also go on to “%(join)s”. "
        "On that route, choose what happens to the other tasks: you probably want to stop them."
    ),
    phrases.MEETING_WITHOUT_JOIN.template: Message(
        "Several branches arrive at “%(step)s”, so it runs once for each. "
        "In its settings, choose what happens when several branches arrive: you probably want to wait for all."
    ),
    phrases.MULTIPLYING_LOOP.template: Message(
        "Each time the case goes back, one more task is left open on “%(step)s”. "
        "On the route that goes back, choose to stop the other tasks."
    ),
    phrases.OUTCOME_WITHOUT_FLOW.template: Message(
        "The outcome “%(outcome)s” of “%(step)s” leads nowhere. Add a route for it."
    ),
    phrases.DEAD_END.template: Message(
        "It can happen that no route of “%(step)s” applies. Add one that is taken when no other is."
    ),
    phrases.UNREACHABLE.template: Message("Nothing leads to “%(step)s”. Add a route to it from another step."),
}
_STEP_VALUES = ("step", "to", "join", "other")


def reworded(message: Message, workflow: Workflow, language: str) -> Message:
    values = dict(message.values)
    for name, value in message.values.items():
        if isinstance(value, Message):
            values[name] = reworded(value, workflow, language)
        elif name in _STEP_VALUES and (step := workflow.steps.get(str(value))):
            values[name] = step.title.render(language)
        elif name == "outcome":
            values[name] = workflow.option_label(str(message.values.get("step")), name, value, language) or value
        elif name == "answers":
            values[name] = " → ".join(_move(move, workflow, language) for move in str(value).split(" → "))
    return REWORDINGS.get(message.template, message).with_values(**values)


def _move(move: str, workflow: Workflow, language: str) -> str:
    """From “request (days: 31)” to “Your request (Number of days: 31)”."""
    found = re.fullmatch(r"(\w+)(?: \((.*)\))?", move)
    if not found or not (step := workflow.steps.get(found[1])):
        return move
    given = [_answer(answer, workflow, step, language) for answer in found[2].split(", ")] if found[2] else []
    return step.title.render(language) + (f" ({', '.join(given)})" if given else "")


def _answer(answer: str, workflow: Workflow, step: Step, language: str) -> str:
    name, _, value = answer.partition(": ")
    if (field := step.fields.get(name)) and field.label and value:
        words = {"true": Message("Yes"), "false": Message("No"), "null": Message("Not answered")}.get(value)
        said = workflow.option_label(step.name, name, value, language) or words or value
        return Message("%(label)s: %(value)s", label=field.label.render(language), value=said).in_language(language)
    lapse = Message("No answer was given in time").in_language(language) if answer == "timeout" else answer
    return workflow.option_label(step.name, "outcome", answer, language) or lapse
