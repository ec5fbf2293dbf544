"""Carries what was typed into one version of a form over to another."""

from portal.answers.showing import ShownAnswer
from portal.forms.building import StepForm
from portal.forms.questions import Question
from portal.services.answering.merging import Entry
from portal.web.answering.seen import mark
from portal.web.answering.typed import list_hidden, list_typed


def looks_the_same(old: StepForm, new: StepForm) -> bool:
    """Say whether two forms, as they are filled in, would look the same to a person."""

    def look(form: StepForm) -> object:
        description = form.step.description and form.step.description.render(form.context.language, form.scope)
        return [mark(each) for each in form.walk()], form.outcomes, description, list_typed(form), list_hidden(form)

    return look(old) == look(new)


def carry_over(old: StepForm, new: StepForm) -> tuple[list[Entry], list[ShownAnswer]]:
    """Give the inputs that mean the same in both, and the answers that are left behind."""
    counterparts = {each.name: each for each in new.walk()}
    answered = [each for each in old.walk() if not each.is_container and not each.is_blank]
    kept = {each.name for each in answered if _means_the_same(each, counterparts.get(each.name))}
    # A hidden question's text is not carried, since its box may have been ticked under other words.
    entries = [entry for entry in new.entries() if entry[0].endswith(".rows")]
    entries += [entry for each in new.walk() if each.name in kept for entry in each.entries()]
    return entries, [each for each in list_typed(old) if each.name not in kept] + list_hidden(old)


def _means_the_same(old: Question, new: Question | None) -> bool:
    """Say whether an answer carries over to a new question.

    A person's own words outlive a new label. A yes, a no or a tick answers only the words that it was given to.
    """
    if new is None or new.is_container or new.is_blank:
        return False
    if isinstance(old.data, bool) or isinstance(new.data, bool):
        return (old.title, old.hint, old.data) == (new.title, new.hint, new.data)
    return old.data is None or (new.data is not None and _spell(old) == _spell(new))


def _spell(question: Question) -> str:
    return question.spec.format(question.data, question.context.language, question.scope)
