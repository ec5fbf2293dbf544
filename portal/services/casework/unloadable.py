"""Cancels a case whose version does not load. With no steps to ask, it undoes whatever any step may have begun."""

from dataclasses import replace

from portal.engine.changes import CancelChild, TransactionEffect
from portal.engine.places import RenamePlaces
from portal.engine.rescue import Cancel
from portal.engine.run import Run
from portal.engine.state import ClockState
from portal.errors import Refusal
from portal.i18n import Message
from portal.services.actors import Actor
from portal.services.commands import perform
from portal.services.payments.bills import Account
from portal.services.transaction_effects import Performed, apply_effect
from portal.services.workflows import version_by_id
from portal.store import payments
from portal.store.records import StoredCase


def cancel_unloadable(case: StoredCase, actor: Actor) -> StoredCase:
    """Cancel a case without running its `on_cancel` steps, unless it holds money."""
    version = version_by_id(case.version_id)
    return perform(case.id, _CancelWithoutSteps(), actor, effects=[_RequireNoMoney()], from_version=version).case


def require_no_money(case: StoredCase) -> None:
    """Refuse a case that may have money to give back: only its steps know how much."""
    if Account(case).kept or payments.is_unsettled(case.id):
        raise Refusal(Message("This case has payments, so it cannot be cancelled until its version loads again."))


class _CancelWithoutSteps(Cancel):
    needs_steps = False

    def apply(self, run: Run) -> None:
        run.effects.extend(CancelChild(token.number) for token in run.live_tokens())
        super().apply(run)
        run.transaction_effects.append(RenamePlaces({}))  # No question keeps a place, nor an appointment.
        if (clock := run.case.clock) and clock.is_open:
            run.case = replace(run.case, clock=replace(clock, state=ClockState.STOPPED, paused_at=None))


class _RequireNoMoney(TransactionEffect):
    pass


@apply_effect.register
def _require_no_money(effect: _RequireNoMoney, performed: Performed) -> None:
    require_no_money(performed.case)
