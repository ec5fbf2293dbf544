"""The tests of a step's outcome that tell an answer from a deadline that went on without one."""

from portal.i18n import Message
from portal.workflow.model import Step

# What a deadline gives to a step with no outcomes of its own, where a blank outcome would pass for an answer.
NO_ANSWER = "no_answer"
IS_BLANK, IS_GIVEN, IS_ANSWERED = TESTS = ("== null", "!= null", f'!= "{NO_ANSWER}"')


def lapse_tests(step: Step) -> dict[str, Message]:
    """Label the tests that mean something on this step, beyond the outcomes that have a name."""
    given = {each.outcome for each in step.timeouts if each.do == "resume"}
    if not step.work.options_of("outcome"):
        return {IS_ANSWERED: Message("Answered in time")} if given == {NO_ANSWER} else {}
    if None not in given:
        return {}
    if step.work.payment_provider:
        return {IS_BLANK: Message("Not paid in time")}
    if step.work.awaited_place:
        return {IS_BLANK: Message("No place in time")}
    return {IS_GIVEN: Message("Answered in time"), IS_BLANK: Message("No answer in time")}
