"""Runs a registered Python action, outside any transaction, and gives its result to the case."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from portal import plugins
from portal.delivery.failures import DeliveryError
from portal.engine.commands import Finish, GiveUp
from portal.engine.state import Phase, Token, TokenState
from portal.errors import Stale
from portal.i18n import Message
from portal.services.action_timeouts import run_within_limit
from portal.services.commands import perform
from portal.services.outbox import job
from portal.services.sites import site_by_id
from portal.services.workflows import workflow_of
from portal.store import cases
from portal.store.database import end_reading
from portal.store.outbox import Job, Result
from portal.store.records import StoredCase
from portal.workflow import limits, values

log = logging.getLogger(__name__)


def awaiting(work: Job) -> tuple[StoredCase, Token] | None:
    """Give the job's case and token, if the token still waits for it. Raises Unloadable."""
    case = cases.case_by_id(work.case_id or 0)
    token = cases.token_of(case.id, work.token or 0) if case else None
    if not case or not token:
        return None
    if token.state is not TokenState.WITHDRAWN:
        workflow_of(case)  # so that nothing is done whose result the case could not take
    is_working = token.phase is Phase.WORK and token.state in (TokenState.ACTIVE, TokenState.PARKED)
    if work.payload.get("timeout") is None:
        is_wanted = is_working and token.generation == work.payload["generation"]
    else:
        # A timeout that has fired gets its first try, even if the next one has ended the task in the same sweep.
        is_wanted = is_working or (not work.failures and token.state is not TokenState.WITHDRAWN)
    return (case, token) if is_wanted else None


def give_up(work: Job, reason: Message) -> GiveUp:
    return GiveUp(work.token or 0, reason, work.payload["generation"], work.payload.get("timeout"))


def hand_in(work: Job, case: StoredCase, token: Token, result: object) -> Result:
    """File what outside code returned as the step's answers. If two workers both ran it, the first result stands."""
    if work.payload["timeout"] is None:
        try:
            if not isinstance(result, Mapping | None):
                raise ValueError(f"{type(result).__name__} is not a mapping")
            if len(values.dumps(answers := values.adopt(result or {}))) > limits.VALUE_SIZE:
                raise ValueError(f"it is larger than {limits.VALUE_SIZE} characters")
        except ValueError as error:
            unusable = Message(
                "The result of “%(name)s” cannot be stored: %(error)s.", name=work.payload["name"], error=error
            )
            raise DeliveryError(unusable, is_permanent=True) from error
        with suppress(Stale):
            perform(case.id, Finish(token.number, answers, work.payload["generation"]))
    return Result.DONE


@job("call_action", give_up)
def call_action(work: Job) -> Result:
    if not (found := awaiting(work)):
        return Result.DROPPED
    (case, token), name = found, work.payload["name"]
    if name not in plugins.actions:
        raise DeliveryError(Message("No plugin has registered the action “%(name)s”.", name=name))
    seen = cases.AnswerCache(case.id).many(token.sees.values())
    answers = {step: seen[number].values for step, number in token.sees.items()}
    tenant = site_by_id(case.tenant_id).slug
    end_reading()
    context = plugins.ActionContext(case.reference, answers, work.payload["key"], token.item, tenant)
    call = run_within_limit(name, partial(plugins.actions[name], context))
    try:
        result = call.result()
    except (Exception, SystemExit) as error:
        # Its words may quote an answer, so they go to the incident and not to the log.
        log.warning("The action %s raised %s on case %s", name, type(error).__name__, case.reference)
        cause = values.storable(f"{type(error).__name__}: {error}"[:500])
        raise DeliveryError(Message("The action “%(name)s” failed: %(error)s", name=name, error=cause)) from error
    return hand_in(work, case, token, result)
