"""The shell around the engine: lock, load, decide, apply, record. Every change to a case passes through here."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from sqlalchemy.exc import IntegrityError

from portal import current
from portal.engine.changes import Changes, TransactionEffect
from portal.engine.commands import Command, Start, StartOnSchedule, decide
from portal.engine.follow_up import follow_up
from portal.engine.memory import MemoryCase
from portal.engine.state import CaseState, Snapshot, Token
from portal.errors import NotFound, Stale
from portal.i18n import Message
from portal.references import new_reference
from portal.services import outbox
from portal.services.actors import PORTAL, Actor
from portal.services.effects import jobs_for
from portal.services.sites import Site, site_by_id
from portal.services.subscriptions import tell_subscribers
from portal.services.tables.reading import SiteTables
from portal.services.transaction_effects import Performed, apply_effect
from portal.services.workflows import Version, version_by_id
from portal.store import cases, uploads
from portal.store.changes import ChangeWriter
from portal.store.database import atomically, end_reading
from portal.store.records import StoredCase
from portal.store.staff import addresses_with_role
from portal.workflow.model import Workflow
from portal.workflow.values import files_in


@dataclass(frozen=True)
class Origin:
    """How a case comes to start. One nonce starts one case, however often it is sent."""

    nonce: str
    language: str
    applicant: str | None = None  # when sign-in has established it
    external_reference: str | None = None
    parent: tuple[StoredCase, Token] | None = None


class VersionChanged(Stale):
    """The command was prepared for a version that the case has left."""


class AlreadyStarted(Exception):
    def __init__(self, case: StoredCase) -> None:
        self.case = case


def perform(
    case_id: int,
    command: Command,
    actor: Actor = PORTAL,
    *,
    effects: Sequence[TransactionEffect] = (),
    from_version: Version | None = None,
    to_version: Version | None = None,
) -> Performed:
    """Run one command on a case, in one transaction with `effects`. A Refusal means that nothing has changed."""

    def work() -> Performed:
        if not cases.lock_case(case_id):
            raise NotFound(Message("This case no longer exists."))
        return _follow_up(_perform_locked(case_id, command, actor, current.now(), from_version, to_version), effects)

    return atomically(work)


def _perform_locked(
    case_id: int,
    command: Command,
    actor: Actor,
    now: datetime,
    from_version: Version | None = None,
    to_version: Version | None = None,
) -> Performed:
    snapshot = cases.StoredSnapshot(case_id)
    before = snapshot.stored
    version = version_by_id(before.version_id)
    if from_version and from_version.id != version.id:
        raise VersionChanged(Message("This case has just been moved to another version of its workflow."))
    site = site_by_id(before.tenant_id)
    snapshot.tables = SiteTables(site)
    workflow = version.workflow if command.needs_steps else version.outline
    changes = decide(workflow, snapshot, command, now, site.calendar)
    keyring, after = current.settings().keyring, to_version or version
    writer = ChangeWriter(keyring, before, _attributed(changes, actor), now, actor.sender, after.id, after.outline)
    case = writer.update_case()
    return _queue_work(before, Performed(case, changes), snapshot, after.outline)


def start_case(
    site: Site,
    version: Version,
    command: Start | StartOnSchedule,
    origin: Origin,
    actor: Actor,
    *,
    effects: Sequence[TransactionEffect] = (),
    tables: SiteTables | None = None,
) -> Performed:
    """Start a case, or raise AlreadyStarted. There is no row to lock yet: the unique nonce makes it happen once.

    `tables` are those that the start form read, so that the case keeps the rows from which its totals came.
    """
    nonce = nonce_digest(version.workflow_id, origin.nonce)

    def work() -> Performed:
        before = _unborn_case(site, version, origin)
        snapshot = MemoryCase(version.workflow, before.created_at)
        snapshot.case, snapshot.tables = before.for_engine(), tables or SiteTables(site)
        snapshot.find_members = partial(addresses_with_role, site.id)
        changes = decide(version.workflow, snapshot, command, before.created_at, site.calendar)
        keyring, named = current.settings().keyring, _attributed(changes, actor)
        writer = ChangeWriter(keyring, before, named, before.created_at, actor.sender, workflow=version.workflow)
        started = Performed(writer.insert_case(nonce), changes)
        return _follow_up(_queue_work(before, started, snapshot, version.workflow), effects)

    try:
        return atomically(work)
    except IntegrityError:
        end_reading()
        if earlier := cases.case_by_nonce(site.id, nonce):
            raise AlreadyStarted(earlier) from None
    # Once in a million starts, in a large portal, the random reference is taken.
    return atomically(work)


def nonce_digest(workflow_id: int, nonce: str) -> str:
    return hashlib.sha256(f"{workflow_id}:{nonce}".encode()).hexdigest()[:40]


def _unborn_case(site: Site, version: Version, origin: Origin) -> StoredCase:
    parent, token = origin.parent or (None, None)
    now = current.now()
    return StoredCase(
        id=0,
        tenant_id=site.id,
        workflow_id=version.workflow_id,
        version_id=version.id,
        reference=new_reference(),
        state=CaseState.RUNNING.value,
        status=None,
        language=origin.language,
        applicant=origin.applicant,
        status_generation=0,
        next_number=1,
        signals=None,
        external_reference=origin.external_reference,
        parent_id=parent.id if parent else None,
        parent_token=token.number if token else None,
        parent_generation=token.generation if token else None,
        team=parent.team if parent and not version.workflow.team else None,
        depth=parent.depth + 1 if parent else 0,
        event_count=0,
        unfed_from=None,
        last_mac="",
        signed_head="",
        is_held=False,
        created_at=now,
        updated_at=now,
        ended_at=None,
    )


def _attributed(changes: Changes, actor: Actor) -> Changes:
    """Name the actor on the first event, which is the command's own; the rest follow from it."""
    if not changes.events:
        return changes
    first, *rest = changes.events
    how = {"via": actor.via, **({"batch": actor.batch} if actor.batch else {})}
    named = replace(first, data={**first.data, **how}, personal={**first.personal, **actor.personal})
    return replace(changes, events=[named, *rest])


def _queue_work(before: StoredCase, performed: Performed, snapshot: Snapshot, workflow: Workflow) -> Performed:
    case, changes = performed.case, performed.changes
    tokens = changes.tokens
    unchanged = {effect.token for effect in changes.effects} - tokens.keys()
    tokens |= {token.number: token for token in map(snapshot.token, unchanged) if token}
    outbox.queue(jobs_for(workflow, before, case, changes, tokens), case.workflow_id)
    uploads.hold_for_case(case.tenant_id, case.id, files_in([answer.values for answer in changes.answers]))
    tell_subscribers(case, changes.events)
    return performed


def _follow_up(first: Performed, effects: Sequence[TransactionEffect]) -> Performed:
    """Apply the transaction effects, and run the commands that they hand back, all as of the same moment."""
    performed = first

    def perform_next(command: Command) -> Changes:
        nonlocal performed
        later = _perform_locked(first.case.id, command, PORTAL, first.case.updated_at)
        performed = Performed(later.case, performed.changes.followed_by(later.changes))
        return later.changes

    follow_up(first.changes, effects, lambda effect: apply_effect(effect, performed), perform_next)
    return performed
