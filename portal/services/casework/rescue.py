"""The moves with which staff rescue a case. Each is made only if its subject is still as its author saw it."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from portal.addresses import usable_address
from portal.engine import rescue as commands
from portal.engine.address_sources import address_sources
from portal.engine.changes import Event
from portal.engine.clock_commands import CorrectReceived, MoveClock
from portal.engine.commands import Command, Record
from portal.engine.state import Phase, Token, TokenState
from portal.engine.teams import TEAM_EVENT
from portal.errors import Stale, WrongEntry
from portal.i18n import Message
from portal.services.actors import Actor
from portal.services.casework import corrections
from portal.services.casework.case_file import CaseFile
from portal.services.casework.confirming import CHANGED, Plan, Review, Unconfirmed, make
from portal.services.casework.consequences import consequences_of, decisions_on
from portal.services.casework.consequences.played import copy_of, run_on
from portal.services.casework.migration import plan_migration
from portal.services.casework.passing import can_be_passed, plan_passing
from portal.services.entries import clean_address
from portal.services.identity.staff import roles_in_use
from portal.services.mail.letter import Resend, letter_of
from portal.services.sites import Site
from portal.services.transaction_effects import QueueJobs
from portal.store.date_ranges import read_day
from portal.store.outbox import Job, Result
from portal.workflow.values import Answers

REASON_LENGTH = 1000
WHOLE_CASE = 0


@dataclass(frozen=True)
class Order:
    """What an operator asks for. `on` numbers the token, incident, mail or version that the move is about."""

    on: int
    seen: int  # how long the trail was
    addresses: str = ""
    role: str = ""
    moment: str = ""
    item: str = ""
    renames: Mapping[str, str] = field(default_factory=dict)
    answers: Answers = field(default_factory=dict)
    corrects_answer: bool = False  # a reassignment also corrects the answer that gave the address
    decisions: Collection[str] | None = None  # the tokens whose decisions a correction's page named


@dataclass(frozen=True)
class Move:
    label: Message
    done: Message
    subjects: Callable[[CaseFile], Collection[int]]  # what it can be made on, as the case stands
    command: Callable[[CaseFile, Order], Command]
    needs_reason: bool = True
    takes_input: bool = False  # what would follow is known only once its page has been filled in
    is_about_token: bool = True  # or about an incident on one
    minds_reminders: bool = False  # a reminder since its page was drawn makes it stale


def make_move(file: CaseFile, name: str, order: Order, actor: Actor, review: Review, language: str) -> None:
    def plan_for(file: CaseFile) -> Plan:
        plan = plan_move(file, name, order)
        check_reason(actor.reason, MOVES[name].needs_reason)
        if order.decisions is not None:
            decided = decisions_on(file, file.history.tokens[order.on], language)
            has_new_decision = not set(map(str, decided)).issubset(order.decisions)
            if has_new_decision:
                raise Unconfirmed(consequences_of(file, plan.command, language))
        return plan

    make(file, plan_for, review, actor, language)


def plan_move(file: CaseFile, name: str, order: Order) -> Plan:
    """Raise Stale if the move can no longer be made, or if something has happened to its token since it was seen."""
    if not is_possible(file, name, order.on):
        raise Stale(CHANGED)
    move, token = MOVES[name], subject_token(file, name, order.on)
    # A correction is bound to the answers instead.
    watched = [token.number] if token and name != "correct" else []
    if has_changed(file, watched, order.seen, move.minds_reminders):
        raise Stale(CHANGED)
    effects = [QueueJobs([_copy_of_mail(file, order)])] if name == "resend" else []
    command = move.command(file, order)
    if isinstance(command, commands.AddItem):
        watched.append(file.case.next_number)
    return Plan(command, watched if move.takes_input else (), effects)


def is_possible(file: CaseFile, name: str, on: int) -> bool:
    return on in MOVES[name].subjects(file)


def possible_moves(file: CaseFile) -> dict[str, set[int]]:
    return {name: set(move.subjects(file)) for name, move in MOVES.items()}


def subject_token(file: CaseFile, name: str, on: int) -> Token | None:
    """Give the token that a possible move is about, if it is about one."""
    if MOVES[name].subjects is _incidents:
        return file.history.tokens[next(row.token for row in file.open_incidents if row.number == on)]
    return file.history.tokens[on] if MOVES[name].is_about_token else None


def has_changed(file: CaseFile, tokens: Collection[int], seen: int, minds_reminders: bool = False) -> bool:
    """Say whether anything has happened to these tokens since the trail had this length, as in a double click."""
    return any(
        event.details.get("token") in tokens
        and (minds_reminders or not (event.type == "task.reminded" or event.details.get("do") == "remind"))
        for event in file.history.events[seen:]
    )


def address_questions(file: CaseFile, token: Token, language: str) -> list[str]:
    """Give the labels of the questions in which a task's addresses were typed."""
    fields = (file.step(each.step).fields[each.field] for each in address_sources(run_on(copy_of(file)), token))
    return list(dict.fromkeys(each.label.render(language) for each in fields if each.label))


def check_reason(reason: str | None, is_needed: bool = True) -> None:
    if is_needed and not reason:
        raise WrongEntry("reason", Message("Give a reason. It is kept in the trail."))
    if reason and len(reason) > REASON_LENGTH:
        raise WrongEntry("reason", Message("Shorten this to %(most)s characters.", most=REASON_LENGTH))


def new_holders(site: Site, typed: str, role: str) -> tuple[tuple[str, ...], str | None]:
    """Read who is to get a task: some addresses, or a role that someone has."""
    addresses = tuple(_address("addresses", each) for each in typed.replace(",", " ").replace(";", " ").split())
    if bool(addresses) == bool(role):
        raise WrongEntry("addresses", Message("Give an address or choose a role, but not both."))
    if role and role not in roles_in_use(site):
        raise WrongEntry("role", Message("Nobody has the role “%(role)s”.", role=role[:64]))
    return addresses, role or None


def _address(field: str, typed: str) -> str:
    return clean_address(typed.strip("<>"), field)


def _live(condition: Callable[[CaseFile, Token], object]) -> Callable[[CaseFile], list[int]]:
    return lambda file: [token.number for token in file.live if condition(file, token)]


def is_open_task(file: CaseFile, token: Token) -> bool:
    return token.state is TokenState.PARKED and token.phase is Phase.WORK and bool(file.step(token.step).task)


def _withdrawable(file: CaseFile) -> list[int]:
    has_others = sum(token.is_live and not token.fan for token in file.history.tokens.values()) > 1
    return [token.number for token in file.live if is_open_task(file, token) and (token.fan or has_others)]


def _incidents(file: CaseFile) -> list[int]:
    return [row.number for row in file.open_incidents]


def _resendable(file: CaseFile) -> list[int]:
    """List the failed mails whose kind can be sent again, and that have not been."""
    resent = {job.payload.get("copy_of") for job in file.mails}
    failed = (job for job in file.mails if job.result is Result.FAILED and job.id not in resent)
    return [job.id for job in failed if letter_of(job).resend is not Resend.NEVER]


def _copy_of_mail(file: CaseFile, order: Order) -> Job:
    failed = next(job for job in file.mails if job.id == order.on)
    copy = Job(failed.kind, failed.tenant_id, {**failed.payload, "copy_of": failed.id}, failed.case_id, failed.token)
    if letter_of(failed).resend is Resend.TO_ANY_ADDRESS:
        return replace(copy, recipient=_address("addresses", order.addresses))
    copy.payload["generation"] = file.case.status_generation
    return replace(copy, recipient=_address("addresses", file.case.applicant or ""))


def _moment(file: CaseFile, order: Order) -> datetime:
    try:
        moment = datetime.fromisoformat(order.moment)
    except ValueError:
        moment = None
    if not moment or not 2000 < moment.year < 2200:
        raise WrongEntry("moment", Message("Give a date and a time, such as 2030-03-31 17:00."))
    return file.site.calendar.placed(moment).astimezone(UTC)


def _extend(file: CaseFile, order: Order) -> Command:
    token = file.history.tokens[order.on]
    seen = token.due or token.deadline
    assert seen
    return commands.Extend(order.on, seen, _moment(file, order))


def _require_same_dates(file: CaseFile, order: Order) -> None:
    if any(event.type.startswith(("clock.", "case.received")) for event in file.history.events[order.seen :]):
        raise Stale(CHANGED)


def _move_clock(file: CaseFile, order: Order) -> Command:
    _require_same_dates(file, order)
    assert file.case.clock_due and file.workflow.clock
    if file.workflow.clock.after.is_exact:
        return MoveClock(file.case.clock_due, _moment(file, order))
    return MoveClock(file.case.clock_due, file.site.calendar.end_of(read_day("moment", order.moment)))


def _correct_received(file: CaseFile, order: Order) -> Command:
    _require_same_dates(file, order)
    return CorrectReceived(read_day("moment", order.moment))


def _fire(file: CaseFile, order: Order) -> Command:
    deadline = file.history.tokens[order.on].deadline
    assert deadline
    return commands.FireNow(order.on, deadline)


def _items(file: CaseFile, fan: int) -> list[Token]:
    return [token for token in file.history.tokens.values() if token.fan == fan]


def _extendable_lists(file: CaseFile) -> list[int]:
    """List each for_each that can take a typed item. One whose items are whole rows cannot be typed."""
    fans = (fan.number for fan in file.gathering if fan.phase in (Phase.ENTER, Phase.GATHER))
    return [fan for fan in fans if all(isinstance(token.item, str) for token in _items(file, fan))]


def _add(file: CaseFile, order: Order) -> Command:
    if not order.item or len(order.item) > 254:
        raise WrongEntry("item", Message("Say who is to be added."))
    others = _items(file, order.on)
    are_addresses = usable_address(order.item) or (others and all(usable_address(token.item) for token in others))
    return commands.AddItem(order.on, _address("item", order.item) if are_addresses else order.item)


def _reassign(file: CaseFile, order: Order) -> Command:
    kind = commands.Readdress if order.corrects_answer else commands.Reassign
    return kind(order.on, None, *new_holders(file.site, order.addresses, order.role))


def _correct(file: CaseFile, order: Order) -> Command:
    if corrections.migrations_since(file, order.seen):
        raise Stale(CHANGED)
    token = file.history.tokens[order.on]
    corrections.check_correction(file, token, corrections.answers_seen(file, order.on, order.seen), order.answers)
    return commands.Correct(token.answer or 0, order.answers)


def _pass(file: CaseFile, order: Order) -> Command:
    if any(event.type == TEAM_EVENT for event in file.history.events[order.seen :]):
        raise Stale(CHANGED)
    return plan_passing(file.site, file.case, order.role)


def _migrate(file: CaseFile, order: Order) -> Command:
    return plan_migration(file, {old: new for old, new in order.renames.items() if new != old}).command


MOVES = {
    "remind": Move(
        Message("Send a reminder"),
        Message("The reminder is on its way."),
        _live(lambda file, token: is_open_task(file, token) and (token.recipients or token.role)),
        lambda file, order: commands.Remind(order.on),
        needs_reason=False,
        minds_reminders=True,
    ),
    "reassign": Move(
        Message("Reassign or correct the address"),
        Message("The task has been reassigned. Its earlier links no longer work."),
        _live(is_open_task),
        _reassign,
        takes_input=True,
    ),
    "extend": Move(
        Message("Move the deadline"),
        Message("The deadline has been moved."),
        _live(lambda file, token: (token.due or token.deadline) and not token.follows_clock),
        _extend,
        takes_input=True,
    ),
    "fire": Move(
        Message("Apply the deadline now"),
        Message("The deadline has been applied."),
        _live(lambda file, token: token.deadline),
        _fire,
        minds_reminders=True,
    ),
    "clock": Move(
        Message("Move the time limit"),
        Message("The time limit has been moved."),
        lambda file: [WHOLE_CASE] if file.case.clock_due else [],
        _move_clock,
        takes_input=True,
        is_about_token=False,
    ),
    "received": Move(
        Message("Correct the day of arrival"),
        Message("The day of arrival has been corrected."),
        lambda file: [WHOLE_CASE] if file.history.events[0].details.get("via") == "paper" else [],
        _correct_received,
        takes_input=True,
        is_about_token=False,
    ),
    "withdraw": Move(
        Message("Withdraw this task"),
        Message("The task has been withdrawn."),
        _withdrawable,
        lambda file, order: commands.Withdraw(order.on),
    ),
    "add": Move(
        Message("Add a reviewer"), Message("The reviewer has been added."), _extendable_lists, _add, takes_input=True
    ),
    "correct": Move(
        Message("Correct the answers"),
        Message("The answers have been corrected."),
        corrections.correctable,
        _correct,
        takes_input=True,
    ),
    "retry": Move(
        Message("Try again"),
        Message("The step has been tried again."),
        _incidents,
        lambda file, order: commands.Resolve("retry", order.on),
    ),
    "skip": Move(
        Message("Skip the step"),
        Message("The step has been skipped."),
        _incidents,
        lambda file, order: commands.Resolve("skip", order.on),
    ),
    "fail": Move(
        Message("Mark the case as failed"),
        Message("The case was marked as failed."),
        _incidents,
        lambda file, order: commands.Resolve("fail", order.on),
    ),
    "resend": Move(
        Message("Send this mail again"),
        Message("The mail is on its way."),
        _resendable,
        lambda file, order: Record(Event("mail.resent", personal={"to": _copy_of_mail(file, order).recipient})),
        takes_input=True,
        is_about_token=False,
    ),
    "pass": Move(
        Message("Pass to another team"),
        Message("The case was passed on."),
        lambda file: [WHOLE_CASE] if can_be_passed(file.case) else [],
        _pass,
        takes_input=True,
        is_about_token=False,
    ),
    "cancel": Move(
        Message("Cancel the case"),
        Message("The case was cancelled."),
        lambda file: [WHOLE_CASE] if file.case.is_running else [],
        lambda file, order: commands.Cancel(),
        is_about_token=False,
    ),
    "migrate": Move(
        Message("Move to the newest version"),
        Message("The case is now on the newest version."),
        lambda file: [file.newer_version.number] if file.case.is_running and file.newer_version else [],
        _migrate,
        takes_input=True,
        is_about_token=False,
    ),
}
