"""Every case and draft of one address, with what awaits its holder."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from portal import current
from portal.engine.state import Token
from portal.errors import NotFound
from portal.i18n import Message
from portal.services import tasks
from portal.services.answering.drafts import deadline_of, drafts_of
from portal.services.applicants.overview import Overview, Standing
from portal.services.case_links import task_link
from portal.services.cases import find_case, no_such_case
from portal.services.casework.subjects import whole_reading
from portal.services.correspondence.reading import awaits_applicant
from portal.services.paging import cut_page
from portal.services.payments.bills import Bill, awaited_provider, bills_of
from portal.services.sites import Site
from portal.services.workflows import published, version_by_id
from portal.store import cases, own_cases
from portal.store.drafts import Draft
from portal.store.history import History, histories
from portal.store.records import StoredCase
from portal.workflow.model import Workflow
from portal.workflow.reads import Path, paths_shown_by

PAGE = 20
MOST_AWAITING = 100


@dataclass(frozen=True)
class OwnRequest:
    case: StoredCase
    workflow: Workflow
    subject: str
    standing: Standing | None  # None while its version does not load
    tasks: list[Token]
    bills: list[Bill]

    @property
    def has_new_message(self) -> bool:
        return awaits_applicant(self.case)


@dataclass(frozen=True)
class OwnDraft:
    draft: Draft
    workflow: Workflow


@dataclass(frozen=True)
class OwnRequests:
    """One page. What awaits the applicant, and their drafts, are all on the first."""

    awaiting: list[OwnRequest]
    drafts: list[OwnDraft]
    others: list[OwnRequest]
    next_before: int | None


def own_requests(site: Site, address: str, language: str, before: int | None = None) -> OwnRequests:
    awaiting = own_cases.awaiting_applicant(site.id, address, MOST_AWAITING, _awaits_applicant)
    found = own_cases.newest_cases(site.id, address, [case.id for case in awaiting], before, PAGE + 1)
    others, following = cut_page(found, PAGE, lambda case: case.id)
    if before:
        return OwnRequests([], [], _describe(site, others, language), following)
    drafts = unsent_drafts(site, address)
    return OwnRequests(_describe(site, awaiting, language), drafts, _describe(site, others, language), following)


def _awaits_applicant(case: StoredCase, token: Token) -> bool:
    if token.is_task:
        return token.for_applicant
    version = version_by_id(case.version_id)
    return not version.problem and bool(awaited_provider(version.workflow, token))


def unsent_drafts(site: Site, address: str) -> list[OwnDraft]:
    """List the start forms that can still be sent, newest first. A task's draft is reached through its task."""
    unsent = [each for each in drafts_of(site, address) if each.inputs is not None and not each.token]
    drafts = (OwnDraft(each, version_by_id(each.version_id).outline) for each in unsent)
    usable = (
        each
        for each in drafts
        if deadline_of(each.draft) > current.now() and not published(site, each.workflow.key).is_closed
    )
    return sorted(usable, key=lambda each: each.draft.saved_at, reverse=True)


def _describe(site: Site, found: Sequence[StoredCase], language: str) -> list[OwnRequest]:
    described = []
    for past in histories(found):
        version = version_by_id(past.case.version_id)
        if version.problem:
            described.append(OwnRequest(past.case, version.outline, "", None, [], []))
            continue
        overview = Overview(site, past.case, language).knowing(past)
        subject = replace(whole_reading(past), shown=_seen_by_applicant(overview, past)).subject(language)
        bills = bills_of(version.workflow, past.tokens.values(), past.answers.__getitem__)
        described.append(OwnRequest(past.case, version.outline, subject, overview.standing, overview.awaited, bills))
    return described


def _seen_by_applicant(overview: Overview, past: History) -> set[Path]:
    """Name the answers that the applicant gave, and those that their own tasks show them."""
    if not overview.workflow.subject:
        return set()
    steps = overview.workflow.steps
    own = (steps[token.step] for token in past.tokens.values() if token.for_applicant and token.step in steps)
    given = {(each.token.step,) for each in overview.sendings if each.is_form}
    return {*given, *(path for step in own for path in paths_shown_by(step))}


def own_case(site: Site, address: str, reference: str) -> StoredCase:
    """Find a case of this applicant. Anyone else's is as one that does not exist."""
    if (case := find_case(site, reference)).applicant != address:
        raise no_such_case(reference)
    return case


def open_own_task(site: Site, address: str, reference: str, number: int) -> tasks.Assignment:
    """Open an applicant's task as its mailed link would."""
    case = own_case(site, address, reference)
    token = cases.token_of(case.id, number)
    if not token or not token.for_applicant or token.recipients not in ((), (address,)):
        raise NotFound(Message("This case has no such task."))
    return tasks.open_link(site, task_link(case, number, 0, token.generation))
