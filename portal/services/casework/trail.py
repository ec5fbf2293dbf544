"""A case's trail in plain words."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime
from itertools import groupby

from portal.i18n import Message, pick
from portal.money import Amount
from portal.services.casework import linked_cases
from portal.services.casework.case_file import CaseFile
from portal.steps import KINDS
from portal.store import staff
from portal.store.history import StoredEvent
from portal.store.teams import EVERY_CASE, Reach
from portal.workflow.outcomes import outcome_label
from portal.workflow.text import format_value

# By an event's type, or by its type and what kind it was. The values are filled in from the event.
_SENTENCES = {
    "case.started": Message("The case was started."),
    "case.started/paper": Message("The case was entered from a paper request."),
    "case.started/schedule": Message("The case was started by its workflow’s schedule."),
    "case.received": Message("The request was recorded as having arrived on %(day)s."),
    "clock.started": Message("The time limit began, to end on %(day)s."),
    "clock.paused": Message("The time limit was suspended."),
    "clock.resumed": Message("The time limit ran again, to end on %(day)s."),
    "clock.moved": Message("The end of the time limit was moved to %(day)s."),
    "clock.expired": Message("The time limit ran out."),
    "case.status": Message("The status became “%(status)s”."),
    "case.ending": Message("The grant was taken back."),
    "case.ending/granted": Message("The request was granted."),
    "case.ending/refused": Message("The request was refused."),
    "case.status/none": Message("The status was cleared."),
    "case.status/erased": Message("The status changed."),
    "case.completed": Message("The case was completed."),
    "case.cancelled": Message("The case was cancelled."),
    "case.cancelled/link": Message("The applicant withdrew the request."),
    "case.failed": Message("The case was marked as failed."),
    "case.migrated": Message("The case was moved to version %(version)s."),
    "case.team/given": Message("The case was given to the team “%(team)s”."),
    "case.team/changed": Message("The case went from the team “%(former)s” to the team “%(team)s”."),
    "case.team/passed": Message("The case was passed on to the team “%(team)s”."),
    "case.held": Message("The case was put under a legal hold."),
    "case.released": Message("The legal hold was lifted."),
    "case.erased": Message("Personal data was erased."),
    "task.resumed": Message("“%(step)s” was answered."),
    "task.resumed/outcome": Message("“%(step)s” was answered: %(outcome)s."),
    "task.reassigned": Message("“%(step)s” was given to %(to)s."),
    "task.reassigned/from": Message("“%(step)s” was taken from %(before)s and given to %(to)s."),
    "task.reassigned/role": Message("“%(step)s” was given to the role “%(role)s”."),
    "link.renewed": Message("A new link was sent for “%(step)s”, in place of an expired one."),
    "task.reminded": Message("A reminder was sent for “%(step)s”."),
    "task.claimed": Message("“%(step)s” was taken on by %(to)s."),
    "task.claimed/handed": Message("“%(step)s” was handed over to %(to)s."),
    "task.released": Message("“%(step)s” went back to its role."),
    "task.withdrawn": Message("A task of “%(step)s” was withdrawn."),
    "item.added": Message("%(item)s was added to “%(step)s”."),
    "items.gathered": Message("The answers to “%(step)s” were gathered."),
    "appointment.moved": Message("The appointment was moved."),
    "appointment.cancelled": Message("The appointment was cancelled."),
    "appointment.called_off": Message("The appointment was cancelled because its desk is closed."),
    "answer.corrected": Message("The answers to “%(step)s” were corrected."),
    "answer.migrated": Message("The answers to “%(step)s” were carried over to the new version’s questions."),
    "step.finished": Message("“%(step)s” was carried out."),
    "step.skipped": Message("“%(step)s” was skipped."),
    "step.lapsed": Message("“%(step)s” went on without an answer."),
    "join.fired": Message("The branches met at “%(step)s”."),
    "timeout.fired": Message("A deadline of “%(step)s” passed."),
    "timeout.fired/remind": Message("A reminder was sent for “%(step)s”."),
    "timeout.fired/escalate": Message("“%(step)s” was reported as overdue."),
    "timeout.fired/reassign": Message("A deadline of “%(step)s” passed, and the task was reassigned."),
    "timeout.fired/unclaim": Message("“%(step)s” went back to its role."),
    "deadline.advanced": Message("The next deadline of “%(step)s” was brought forward."),
    "deadline.extended": Message("The deadline of “%(step)s” was moved to %(to)s."),
    "deadline.cleared": Message("A deadline of “%(step)s” could not be applied and was removed."),
    "incident.opened": Message("An incident opened at “%(step)s”. %(cause)s"),
    "incident.resolved/retry": Message("“%(step)s” was tried again."),
    "incident.resolved/skip": Message("The incident at “%(step)s” was passed over."),
    "incident.resolved/fail": Message("The incident at “%(step)s” was given up on."),
    "mail.resent": Message("A mail was sent again, to %(to)s."),
    "mail.unsent": Message("The mail about “%(step)s” reached nobody with the role “%(role)s”."),
    "table.copied": Message("The case kept a copy of the table “%(name)s”."),
    "message.sent": Message("A message was sent to the applicant."),
    "message.received": Message("The applicant sent a message."),
    "opinion.asked": Message("%(to)s was asked for an opinion."),
    "opinion.changed": Message("The request for an opinion was changed. It is with %(to)s."),
    "opinion.reminded": Message("%(to)s was reminded of the request for an opinion."),
    "opinion.overdue": Message("The opinion of %(to)s was reported as overdue."),
    "opinion.undelivered": Message("The request for an opinion could not be delivered to %(to)s."),
    "opinion.withdrawn": Message("The request to %(to)s for an opinion was withdrawn."),
    "opinion.given": Message("An opinion was given."),
    "file.blocked": Message("The virus scanner blocked the file “%(file)s”."),
    "note.added": Message("An internal note was added."),
    **linked_cases.SENTENCES,
    "mailbox.opened": Message("A link meant for %(to)s was opened from the local mailbox."),
}
_ERASED = "…"


@dataclass(frozen=True)
class TrailLine:
    at: datetime
    sentence: str
    actor: str | None
    reason: str | None


def trail_of(file: CaseFile, language: str, reach: Reach = EVERY_CASE) -> list[list[TrailLine]]:
    """List the trail in the chain's order, with what happened at one moment together."""
    return [list(entries) for _, entries in groupby(_entries(file, language, reach), key=lambda entry: entry.at)]


def event_types() -> set[str]:
    """List the types of event that a trail can hold."""
    return {name.partition("/")[0] for name in _all_sentences()}


def _all_sentences() -> dict[str, Message]:
    return _SENTENCES | {name: sentence for kind in KINDS for name, sentence in kind.sentences.items()}


def _entries(file: CaseFile, language: str, reach: Reach) -> Iterator[TrailLine]:
    sentences = _all_sentences()
    handovers = _handovers(file)
    others = linked_cases.references_named(file.history.events, reach)
    for event in file.history.events:
        kind = "handed" if event.number in handovers else _kind(file, event)
        sentence = sentences.get(f"{event.type}/{kind}") or sentences.get(event.type)
        values = _values(file, event, language)
        if event.number in others:
            values["other"] = others[event.number] or linked_cases.UNREADABLE.in_language(language)
        words = Message.from_json({"template": sentence.template, "values": values}) if sentence else None
        actor = _actor(event)
        if batch := event.details.get("batch"):
            actor = Message("%(by)s, in batch %(number)s", by=actor or _ERASED, number=str(batch))
        yield TrailLine(
            event.at,
            words.in_language(language) if words else event.type,
            actor.in_language(language) if actor else None,
            event.details.get("reason"),
        )


def _handovers(file: CaseFile) -> set[int]:
    """Find the claims that one member of staff made for another."""
    claims = [event for event in file.history.events if event.type == "task.claimed" and "actor" in event.details]
    takers = staff.users_by_id(file.site.id, {event.details["to"] for event in claims}) if claims else []
    addresses = {user.id: user.email for user in takers}
    return {each.number for each in claims if addresses.get(each.details["to"]) not in (None, each.details["actor"])}


def _kind(file: CaseFile, event: StoredEvent) -> str | None:
    details = event.details
    if event.type in ("case.started", "case.cancelled"):
        return details.get("via")
    if event.type == "case.status":
        return "erased" if "status" not in details else None if details["status"] else "none"
    if event.type == "task.reassigned":
        return "role" if details.get("role") else "from" if details.get("from") else None
    if event.type == "case.ending":
        return details.get("ending")
    return "outcome" if _outcome(file, event) else details.get("do") or details.get("how")


def _outcome(file: CaseFile, event: StoredEvent) -> str | None:
    answer = file.history.answers.get(event.details.get("answer", 0))
    outcome = answer.values.get("outcome") if answer and isinstance(answer.values, dict) else None
    return outcome if isinstance(outcome, str) else None  # Another program may give anything under that name.


def _values(file: CaseFile, event: StoredEvent, language: str) -> dict[str, object]:
    details = event.details
    quoted = ("version", "role", "item", "name", "to", "file")
    values: dict[str, object] = {name: details.get(name, _ERASED) for name in quoted}
    values |= {"status": pick(details.get("status") or {}, language), "before": ", ".join(details.get("from", ()))}
    values |= {name: details.get(name) for name in ("team", "former", "sha256")}
    token = file.history.tokens.get(details.get("token", 0))
    step = file.step(details["step"]) if "step" in details else None
    values["step"] = step.title.render(language, file.scope(token) if token else None) if step else _ERASED
    if step and (outcome := _outcome(file, event)):
        label = step.work.options_of("outcome").get(outcome)
        values["outcome"] = (label or outcome_label(outcome)).render(language)
    if "units" in details:
        values["amount"] = Amount(details["units"], details["currency"]).in_language(language)
    if event.type == "task.claimed":
        values["to"] = file.staff_names.get(details["to"], _ERASED)
    elif event.type == "case.received":
        values["day"] = format_value(date.fromisoformat(details["day"]), language)
    elif event.type.startswith("clock."):
        values["day"] = format_value(file.site.calendar.today(datetime.fromisoformat(details["due"])), language)
    elif event.type == "deadline.extended":
        values["to"] = format_value(file.site.calendar.today(datetime.fromisoformat(details["to"])), language)
    elif isinstance(values["to"], list):
        values["to"] = ", ".join(values["to"])
    elif event.type == "incident.opened":
        causes = (row.message for row in file.history.incident_rows if row.number == details["incident"])
        values["cause"] = next(causes, "")
    return values


def _actor(event: StoredEvent) -> Message | None:
    details = event.details
    name = details.get("actor") or details.get("initiator")
    if name and details.get("on_behalf_of"):
        return Message("by %(name)s, on behalf of %(other)s", name=name, other=details["on_behalf_of"])
    if name:
        return Message("by %(name)s", name=name)
    return Message("from the command line") if details.get("via") == "command" else None
