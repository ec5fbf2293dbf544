"""A few words for a task's people, a duration or an answer."""

from portal.durations import Duration
from portal.i18n import Message
from portal.workflow import model

_SHORT_UNITS = {"s": "second", "m": "minute", "h": "hour", "d": "day", "w": "week", "months": "month", "years": "year"}


def people_caption(workflow: model.Workflow, assign: model.Assign, language: str) -> str:
    if assign.is_applicant:
        return Message("Applicant").in_language(language)
    if assign.role:
        return Message("Role: %(role)s", role=assign.role.written).in_language(language)
    names = []
    for text in assign.emails or ():
        path = next((expression.path for expression in text.expressions), None)
        names.append(answer_caption(workflow, *path, language) if path else text.render(language))
    return ", ".join(names).replace("…", Message("Named in the case").in_language(language))


def duration_caption(duration: Duration, language: str) -> str:
    from babel.units import format_unit

    if duration.unit in _SHORT_UNITS:
        return format_unit(duration.count, f"duration-{_SHORT_UNITS[duration.unit]}", locale=language)
    days = (
        Message("1 business day") if duration.count == 1 else Message("%(count)s business days", count=duration.count)
    )
    return days.in_language(language)


def answer_caption(workflow: model.Workflow, step: str, name: str, language: str) -> str:
    if step in workflow.steps and name == "outcome":
        return workflow.steps[step].title.render(language)
    field = workflow.steps[step].fields.get(name) if step in workflow.steps else None
    return field.label.render(language) if field and field.label else f"{step}.{name}"
