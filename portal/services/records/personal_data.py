"""Finds, exports and erases what a site holds about one person, who is known by their address."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from portal import current
from portal.addresses import spellings, usable_address
from portal.engine.changes import Event
from portal.i18n import Message
from portal.services.actors import Actor
from portal.services.answering.drafts import drafts_of
from portal.services.answering.uploads import delete_orphans
from portal.services.answering.working_copies import release_files
from portal.services.correspondence.objects import correspondence_of_person
from portal.services.entries import clean_address
from portal.services.records.authorship import answers_by, follow_words, was_applicant, without_content, without_person
from portal.services.records.case_exports import ArchiveMember, document_entries, file_entries, json_entry, zipped
from portal.services.records.case_objects import case_summary, event_object
from portal.services.records.copies import Copies
from portal.services.records.documents import documents_of
from portal.services.records.downloads import Download
from portal.services.shared.places import leave_lists
from portal.services.sites import Site, record_site_event
from portal.services.subscriptions import tell_subscribers
from portal.services.workflows import Unloadable, outline_of, version_by_id, workflow_of
from portal.store import cases, erasure, payments, people, site_log, staff, uploads, working_copies
from portal.store.database import atomically, end_reading, flush_old_pages
from portal.store.drafts import Draft
from portal.store.history import History, histories, history
from portal.store.models.staff import UserRow
from portal.store.policy import DataSubject
from portal.store.records import StoredCase
from portal.store.redaction import Redactor
from portal.store.search_index import addresses_in
from portal.store.verification import ERASURE
from portal.workflow.model import Workflow
from portal.workflow.values import plain

BATCH = 200


@dataclass(frozen=True)
class Person:
    address: str
    has_account: bool
    # While they work here, what they did as staff stays under their name.
    is_staff: bool


@dataclass(frozen=True)
class Trace:
    """A case that names them, or that was given their words by its parent."""

    case: StoredCase
    is_theirs: bool
    kept_because: Message | None
    was_theirs: bool = False  # its applicant has another address
    spared: Collection[str] | None = None  # if its parent gave it their words: the first answers that hold none

    @property
    def workflow(self) -> Workflow:
        return outline_of(self.case)

    @property
    def fate(self) -> Message:
        erased = Message("Their own case: all of its content is erased.")
        redacted = Message("Someone else’s case: their address and their words are erased.")
        if self.was_theirs:
            redacted = Message(
                "The applicant’s address has changed to %(address)s: the former one is erased, and the request stays.",
                address=self.case.applicant,
            )
        return self.kept_because or (erased if self.is_theirs else redacted)


@dataclass(frozen=True)
class Erased:
    cases: int
    of_others: int  # those among them that only lost this person's part
    kept: list[Trace]

    @property
    def summary(self) -> Message:
        if self.of_others:
            return Message(
                "Cases erased: %(erased)s. Other cases that no longer name them: %(others)s. Cases kept: %(kept)s.",
                erased=self.cases - self.of_others,
                others=self.of_others,
                kept=len(self.kept),
            )
        return Message("Cases erased: %(erased)s. Cases kept: %(kept)s.", erased=self.cases, kept=len(self.kept))


def person_at(site: Site, typed: str) -> Person:
    address = clean_address(typed)
    user = _account_of(site, address)
    return Person(address, bool(user), bool(user and not user.is_disabled and staff.roles_of(user.id)))


def traces_of(site: Site, person: Person) -> Iterator[Trace]:
    """Yield each case once. A child case that has their words comes before its parent, which tells what they are."""
    seen: set[int] = set()
    for read in _histories(site, person):
        if read.case.id not in seen:
            traces = _with_descendants(read, person, None)
            seen.update(trace.case.id for trace in traces)
            yield from traces


def other_traces(site: Site, person: Person) -> list[tuple[Message, int]]:
    """Count what else is held about them, by kind."""
    return [
        (Message("Drafts"), len(_drafts_of(site, person))),
        (Message("Emails"), len(people.exported_sections(site.id, person.address)["mail"])),
        (Message("Site log entries"), len(site_log.events_naming(site.id, Redactor(person.address)))),
        (Message("Accounts"), int(person.has_account)),
    ]


def erase_person(site: Site, person: Person, actor: Actor) -> Erased:
    """Erase a person's data.

    One transaction a case, so it can be run again after an interruption, or once a kept case has ended.
    """
    count, of_others, kept = 0, 0, list[Trace]()
    for found in traces_of(site, person):
        found = _kept_with_child(found, kept)
        trace = found if found.kept_because else atomically(partial(_erase_in_case, found, person, actor))
        if trace and trace.kept_because:
            kept.append(trace)
        elif trace:
            count += 1
            of_others += not trace.is_theirs
    atomically(partial(_erase_elsewhere, site, person, actor, {"erased": count, "kept": len(kept)}))
    delete_orphans()
    flush_old_pages()
    return Erased(count, of_others, kept)


def export_person(site: Site, person: Person, actor: Actor) -> Download:
    """Export what a person gave and was told. Other people's names and opinions are not in it."""
    for read in _histories(site, person):
        workflow_of(read.case)  # It says which documents are theirs. A refusal must come before the first byte.
    atomically(lambda: record_site_event(site, "person.exported", actor, email=person.address))
    return zipped(site, "personal-data", _entries(site, person))


def _drafts_of(site: Site, person: Person) -> list[Draft]:
    return [draft for address in spellings(person.address) for draft in drafts_of(site, address)]


def _account_of(site: Site, address: str) -> UserRow | None:
    return next(filter(None, (staff.user_by_email(site.id, each) for each in spellings(address))), None)


def _histories(site: Site, person: Person) -> Iterator[History]:
    last_id = 0
    while batch := people.cases_naming(site.id, person.address, last_id, BATCH):
        yield from histories(batch)
        last_id = batch[-1].id
        end_reading()


def _with_descendants(read: History, person: Person, spared: Collection[str] | None) -> list[Trace]:
    trace = replace(_trace(read, person), spared=spared)
    if trace.kept_because or not (children := cases.children_of(read.case.id)):
        return [trace]
    try:
        if trace.is_theirs:
            copies = Copies(read, set(read.answers), {child.parent_token for child in children})
        else:
            copies = follow_words(read, person.address, spared)
    except Unloadable:
        return [trace]  # Its own erasure keeps it, for the same cause.
    descendants = []
    for child in histories(children):
        names = copies.spared_in_child(child.case.parent_token or 0)
        # A child that is their own is erased whole, in its turn.
        if names is not None and not _trace(child, person).is_theirs:
            descendants += _with_descendants(child, person, names)
    return [*descendants, _kept_with_child(trace, descendants)]


def _kept_with_child(trace: Trace, others: Iterable[Trace]) -> Trace:
    """Keep a case whose child must keep their words for now. Once it is erased, nothing would lead to them."""
    for other in others:
        if other.kept_because and other.spared is not None and other.case.parent_id == trace.case.id:
            reason = Message("Kept: the case %(reference)s, which it started, is kept.", reference=other.case.reference)
            return replace(trace, kept_because=reason)
    return trace


def _trace(read: History, person: Person) -> Trace:
    case = read.case
    is_theirs = (
        usable_address(case.applicant) == person.address if case.applicant else _is_only_author(read, person.address)
    )
    if case.is_running or any(token.is_live for token in read.tokens.values()):
        return Trace(case, is_theirs, Message("Kept: it is still in progress."))
    if case.is_held:
        return Trace(case, is_theirs, Message("Kept: it is under a legal hold."))
    if is_theirs and any(event.type == "payment.requested" for event in read.events) and payments.is_unsettled(case.id):
        return Trace(case, is_theirs, Message("Kept: a payment or a refund is not settled."))
    if person.is_staff and not is_theirs:
        return Trace(case, is_theirs, Message("Kept: they are still a member of staff."))
    return Trace(case, is_theirs, None, bool(case.applicant) and not is_theirs and was_applicant(read, person.address))


def _is_only_author(read: History, address: str) -> bool:
    """Say whether the case is this address's.

    A case that names no applicant belongs to the only address in its first form, unless that is a reviewer's.
    """
    first = next(iter(read.answers.values())).values
    reviews = any(address in map(usable_address, token.recipients) for token in read.tokens.values())
    return any(addresses_in(first) == addresses_in(each) for each in spellings(address)) and not reviews


def _erase_in_case(found: Trace, person: Person, actor: Actor) -> Trace | None:
    if not (case := cases.locked_case(found.case.id)):
        return None
    read, address = history(case), person.address
    if (trace := replace(_trace(read, person), spared=found.spared)).kept_because:
        return trace
    try:
        rewrite = without_content(read, address) if trace.is_theirs else without_person(read, address, trace.spared)
    except Unloadable as error:
        return replace(trace, kept_because=Message("Kept: %(problem)s", problem=error.message))
    event = Event(ERASURE, {"via": actor.via}, actor.personal)
    release_files(working_copies.of_case(case.id))
    erased = erasure.erase(current.settings().keyring, read, trace.workflow, rewrite, event, current.now())
    if trace.is_theirs:
        leave_lists(erased)
    # Programs that copied the case need to hear of it, to erase their copy.
    tell_subscribers(erased, [event])
    return trace


def _erase_elsewhere(site: Site, person: Person, actor: Actor, counts: dict[str, int]) -> None:
    site_log.lock_log(site.id)
    release_files(working_copies.of_addresses(site.id, spellings(person.address)))
    people.erase_by_address(site.id, person.address, [DataSubject.VISITOR] if person.is_staff else list(DataSubject))
    redacted = {}
    if not person.is_staff:
        people.delete_mail_outside_cases(site.id, person.address)
        redacted = site_log.redact(site.id, Redactor(person.address))
    keyring, data = current.settings().keyring, {"via": actor.via, **counts}
    site_log.add_event(keyring, site.id, current.now(), site_log.ERASURE, actor.name, data, redacted)


def _entries(site: Site, person: Person) -> Iterator[ArchiveMember]:
    for read in _histories(site, person):
        yield from _case_entries(site, read, person)
    drafts, user = _drafts_of(site, person), _account_of(site, person.address)
    summary: dict[str, Any] = {
        "address": person.address,
        "account": user and {"name": user.name, "roles": sorted(staff.roles_of(user.id))},
        "drafts": [
            {
                "workflow": version_by_id(draft.version_id).outline.key,
                "saved_at": draft.saved_at,
                "typed": draft.inputs,
            }
            for draft in drafts
        ],
        **people.exported_sections(site.id, person.address),
        "site_log": [
            {"type": row.type, "at": row.at} for row in site_log.events_naming(site.id, Redactor(person.address))
        ],
    }
    yield json_entry(("person.json",), plain(summary))
    yield from file_entries(("drafts",), uploads.files_of_drafts([draft.id for draft in drafts]))


def _case_entries(site: Site, read: History, person: Person) -> Iterator[ArchiveMember]:
    is_theirs, numbers = _trace(read, person).is_theirs, answers_by(read, person.address)
    if is_theirs:
        tokens = {min(read.tokens), *(token.number for token in read.tokens.values() if token.for_applicant)}
        numbers |= {number for number, answer in read.answers.items() if answer.token in tokens}
        numbers |= {number for token in read.tokens.values() for number in token.fixes}
    answers = [read.answers[number] for number in sorted(numbers)]
    told = [event_object(site, event) for event in read.events if is_theirs and event.type == "case.status"]
    summary = case_summary(site, read.case)
    documents = [each for each in documents_of(read) if is_theirs and each.for_applicant]
    posts, correspondence = correspondence_of_person(read, person.address, is_theirs)
    content = {
        **(summary if is_theirs else {name: summary[name] for name in ("reference", "workflow")}),
        "answers": [{"step": answer.step, "answers": plain(answer.values)} for answer in answers],
        "documents": [{"title": each.title, "at": each.at.isoformat()} for each in documents],
        **correspondence,
        "statuses": [{"status": each["status"], "at": each["at"]} for each in told],
    }
    yield json_entry((read.case.reference, "case.json"), content)
    yield from file_entries((read.case.reference,), [answer.values for answer in answers])
    yield from file_entries((read.case.reference,), [post.files for post in posts])
    yield from document_entries(site, read.case, documents)
