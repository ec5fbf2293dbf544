"""What `portal doctor` and `portal publish` say of payments."""

from collections.abc import Iterable, Iterator

from portal import current
from portal.delivery.payments import all_providers, is_set_up
from portal.i18n import Message
from portal.services.sites import Site, all_sites
from portal.services.workflows import all_published
from portal.store import payments
from portal.store.teams import EVERY_CASE
from portal.workflow.model import Workflow


def payment_warnings() -> Iterator[Message]:
    for (_, name), provider in all_providers().items():
        if provider and provider.is_rehearsal:
            yield Message("No real money moves through “%(name)s”, yet its payments count.", name=name)
    for site in all_sites().values():
        yield from missing_providers(site, (each.workflow for each in all_published(site) if not each.version.problem))
        for refund in payments.owed(site.id, EVERY_CASE):
            yield Message("Staff must make a refund on case %(reference)s.", reference=refund.reference)
        for each in payments.unconfirmed(site.id, EVERY_CASE, current.now()):
            silent = Message("“%(name)s” has not confirmed a payment or a refund of case %(reference)s.")
            yield silent.with_values(name=each.provider, reference=each.reference)


def missing_providers(site: Site, workflows: Iterable[Workflow]) -> Iterator[Message]:
    named = {step.work.payment_provider or "" for workflow in workflows for step in workflow.steps.values()}
    for name in sorted(named - {""}):
        if not is_set_up(site.slug, name):
            yield Message("The operator has not set up the payment provider “%(name)s”.", name=name)
