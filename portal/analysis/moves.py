"""The things that can happen to a case held in memory. Each verb is one entry of VERBS."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time
from email.utils import parseaddr
from typing import Any, Literal, cast

from portal.analysis import appointments, places
from portal.analysis.answers import form_answers, guessed
from portal.answers.send_backs import fixes_of
from portal.durations import Calendar
from portal.engine import changes, commands, rescue, signatures
from portal.engine.changes import Changes
from portal.engine.memory import MemoryCase
from portal.engine.scopes import with_tables
from portal.engine.send_backs import SendBack
from portal.engine.state import Phase, Token, TokenState
from portal.errors import Refusal
from portal.fields.places import NoPlaceLeft
from portal.i18n import Message, pick
from portal.loader import read_moment
from portal.steps.base import Completion
from portal.workflow import model
from portal.workflow.authors import author_of
from portal.workflow.evaluation import Scope, value_of
from portal.workflow.keys import DURATION, FLAG, NODE, STEP_NAME, STRING, Holds, Key, names, one_of
from portal.workflow.names import no_step
from portal.workflow.nodes import Node
from portal.workflow.values import Value, plain

# A Monday, so that a scenario gives the same result on whatever day it is run.
FIRST_DAY = date(2027, 1, 4)


@dataclass(frozen=True)
class Move:
    """`target` is what follows the verb: a step, a duration, a signal. `answers` are texts, or typed already."""

    verb: str
    target: str = ""
    answers: Mapping[str, Value] = field(default_factory=dict)
    outcome: str | None = None
    item: str | None = None
    by: str | None = None
    is_full: bool = False  # it must be refused for lack of a place
    received: date | None = None

    def as_written(self) -> dict[str, Any]:
        """Write the move as a scenario holds it."""
        answers = plain(dict(self.answers))
        head = {"start": answers} if self.verb == "start" else {self.verb: self.target or True}
        rest = {
            "received": plain(self.received),
            "item": self.item,
            "by": self.by,
            "outcome": self.outcome,
            "full": self.is_full,
            "with": self.verb != "start" and answers,
        }
        return head | {key: value for key, value in rest.items() if value}


@dataclass(frozen=True)
class SentMail:
    kind: Literal["receipt", "task", "reminder", "escalation", "message", "ending"]
    step: str
    addresses: tuple[str, ...] = ()
    roles: tuple[str, ...] = ()
    subject: str | None = None  # for a `notify` step
    body: str | None = None


def new_case(
    workflow: model.Workflow, calendar: Calendar | None = None, now: datetime | None = None, language: str = "en"
) -> MemoryCase:
    calendar = calendar or Calendar()
    return MemoryCase(workflow, now or calendar.moment(FIRST_DAY, time(9)), calendar, language)


def play(case: MemoryCase, move: Move) -> list[SentMail]:
    """Make one move and return the mail that the workflow sends for it, or raise a Refusal."""
    return [mail for changed in run_move(case, move) for mail in _mails(case, changed)]


def run_move(case: MemoryCase, move: Move) -> list[Changes]:
    """Make one move and return what each of its commands changed, or raise a Refusal."""
    if bool(case.tokens) == (move.verb == "start") and move.verb not in ("fill", "free"):
        raise Refusal(Message("A scenario has one “start”, as its first move."))
    if not move.is_full:
        return VERBS[move.verb].play(case, move)
    try:
        VERBS[move.verb].play(case.fork(), move)
    except NoPlaceLeft:
        return []
    raise Refusal(Message("The form should be refused for lack of a place, but it is accepted."))


def read_move(node: Node) -> Move:
    named = [key for key in node.key_lines if key in VERBS]
    if not named:
        node.keys([*VERBS, "expect", *names(DETAILS)])
        raise node.error(Message("A move has one of these keys: %(keys)s.", keys=", ".join([*VERBS, "expect"])))
    verb = named[0]
    keys = node.keys((verb, *names(VERBS[verb].details)))
    given = keys.given.get("start" if verb == "start" else "with")
    return Move(
        verb,
        VERBS[verb].key.read(keys),
        {name.string(): value.plain() for name, value in given.entries()} if given else {},
        _OUTCOME.read(keys),
        _ITEM.read(keys),
        _BY.read(keys),
        is_full=_FULL.read(keys),
        received=_RECEIVED.read(keys),
    )


def open_tokens(case: MemoryCase) -> list[Token]:
    """List the tokens that wait for something outside the case: a person, a date, a signal, an action, a child."""
    waits = (TokenState.PARKED, TokenState.ACTIVE)
    return [token for token in case.tokens.values() if token.phase is Phase.WORK and token.state in waits]


def item_names(token: Token) -> list[str]:
    """List what `item:` may say to mean this token: the item itself or, for a row, any of its values."""
    parts = token.item.values() if isinstance(token.item, dict) else [token.item]
    return [str(plain(part)) for part in parts if part is not None]


def _token(case: MemoryCase, move: Move, completion: Completion | None = None) -> Token:
    if move.target not in case.workflow.steps:
        raise Refusal(no_step(move.target, case.workflow.steps))
    if completion not in (None, case.workflow.steps[move.target].work.completion):
        raise Refusal(
            Message("“%(verb)s” does not apply to a step such as “%(step)s”.", verb=move.verb, step=move.target)
        )
    tokens = open_tokens(case)
    for token in tokens:
        if token.step == move.target and (move.item is None or move.item in item_names(token)):
            return token
    wanted = f"{move.target} ({move.item})" if move.item else move.target
    found = ", ".join(dict.fromkeys(_label(token) for token in tokens[:20]))
    raise Refusal(Message("Nothing is parked on “%(step)s”. Parked: [%(parked)s].", step=wanted, parked=found))


def _label(token: Token) -> str:
    return f"{token.step} ({items[0]})" if (items := item_names(token)) else token.step


def _start(case: MemoryCase, move: Move) -> list[Changes]:
    if case.workflow.schedule:
        return [case.run(commands.StartOnSchedule())]
    step, scope = case.workflow.steps[case.workflow.start], Scope(case.calendar.today(case.now))
    scope = with_tables(scope, case.workflow, places.TrialTables(case), case.case.language)
    if "case" not in case.workflow.steps:
        scope = scope.with_names({"case": {"received": move.received or scope.today}})
    answers, failures = form_answers(step, move.answers, move.outcome, scope, case)
    applicant = value_of(case.workflow.applicant, scope.in_form(step.name, answers))
    answers |= _author(case, step, move.by or applicant or "")
    return [case.run(commands.Start(answers, failures=failures, received=move.received))]


def _answer(case: MemoryCase, move: Move) -> list[Changes]:
    token = _token(case, move, Completion.ANSWER)
    step = case.workflow.steps[token.step]
    fixes = fixes_of(step, token, case.written.__getitem__)
    scope = replace(case.scope(token), tables=places.TrialTables(case))
    answers, failures = form_answers(step, move.answers, move.outcome, scope, case, fixes)
    answers |= _author(case, step, move.by or next(iter(token.recipients), f"{token.role}@example.org"))
    document = token.sees.get(step.task.sign or "") if step.task else None
    signature = signatures.Signature(document, signatures.NO_FILE, signatures.Method.TRIAL) if document else None
    resume = commands.Resume(token.number, answers, None, token.for_applicant, failures=failures, signature=signature)
    return [case.run(resume)]


def _author(case: MemoryCase, step: model.Step, by: Value) -> dict[str, Value]:
    name, email = parseaddr(str(by))
    return author_of(case.workflow, step, name, email or None, case.now.astimezone(case.calendar.zone))


def _send_back(case: MemoryCase, move: Move) -> list[Changes]:
    reasons = {name: str(reason or "") for name, reason in move.answers.items()}
    return [case.run(SendBack(_token(case, move, Completion.ANSWER).number, reasons))]


def _wait(case: MemoryCase, move: Move) -> list[Changes]:
    duration = Node(move.target, 1).duration()
    try:
        return case.advance_to(case.calendar.after(case.now, duration))
    except OverflowError:
        raise Refusal(Message("A number or a date is out of range.")) from None


def _signal(case: MemoryCase, move: Move) -> list[Changes]:
    return [case.run(commands.SendSignal(move.target, _result(move)))]


def _finish(case: MemoryCase, move: Move) -> list[Changes]:
    token, result = _token(case, move, Completion.RESULT), _result(move)
    if case.workflow.steps[token.step].work.awaited_place:
        return places.free_awaited(case, token)
    if outcomes := list(case.workflow.steps[token.step].work.options_of("outcome")):
        result["outcome"] = Node(move.outcome or outcomes[0], 1).one_of(outcomes)
    return [case.run(commands.Finish(token.number, result))]


def _result(move: Move) -> dict[str, Value]:
    return {**guessed(dict(move.answers)), **({"outcome": move.outcome} if move.outcome else {})}


def _fail(case: MemoryCase, move: Move) -> list[Changes]:
    token = _token(case, move, Completion.RESULT)
    return [case.run(commands.GiveUp(token.number, Message("The scenario made this step fail.")))]


def _resolve(case: MemoryCase, move: Move) -> list[Changes]:
    return [case.run(rescue.Resolve(cast(Literal["retry", "skip", "fail"], move.target)))]


def _withdraw(case: MemoryCase, move: Move) -> list[Changes]:
    return [case.run(rescue.Withdraw(_token(case, move).number))]


def _add(case: MemoryCase, move: Move) -> list[Changes]:
    fan = next((token for token in case.branches() if token.step == move.target), None)
    if not fan or move.item is None:
        raise Refusal(Message("“add” needs an “item”, and a for_each step that is still open."))
    return [case.run(rescue.AddItem(fan.number, move.item))]


def _fill(case: MemoryCase, move: Move) -> list[Changes]:
    return places.fill(case, move.target)


def _free(case: MemoryCase, move: Move) -> list[Changes]:
    return places.free(case, move.target)


def _move_appointment(case: MemoryCase, move: Move) -> list[Changes]:
    return [appointments.move(case, move.target, move.answers.get("to"))]


def _cancel_appointment(case: MemoryCase, move: Move) -> list[Changes]:
    return [appointments.cancel(case, move.target)]


def _call_off(case: MemoryCase, move: Move) -> list[Changes]:
    return [appointments.call_off(case, move.target)]


def _cancel(case: MemoryCase, move: Move) -> list[Changes]:
    return [case.run(rescue.Cancel())]


@dataclass(frozen=True)
class Verb:
    key: Key  # reads the move's target
    play: Callable[[MemoryCase, Move], list[Changes]]
    details: tuple[Key, ...] = ()


ANSWERS = NODE.but(schema={"type": ["object", "null"]})
_ITEM = Key("item", STRING, "Which token of a for_each.")
_OUTCOME = Key("outcome", STRING, "The outcome given.")
_WITH = Key("with", ANSWERS, "The answers given.")
_BY = Key("by", STRING, "Who answers: an address, or Name <address>.")
_FULL = Key("full", FLAG, "The form must be refused because no place is left.", default=False)
_RECEIVED = Key(
    "received", STRING.but(read=lambda node: read_moment(node).date()), "The day on which the paper arrived."
)
DETAILS = (_FULL, _ITEM, _OUTCOME, _WITH, _BY, _RECEIVED)
VERBS = {
    verb.key.name: verb
    for verb in (
        Verb(
            Key("start", ANSWERS.then(lambda _: ""), "Sends the first form with these answers."),
            _start,
            (_FULL, _OUTCOME, _RECEIVED, _BY),
        ),
        Verb(Key("answer", STEP_NAME, "Answers the task on this step."), _answer, (_FULL, _ITEM, _OUTCOME, _WITH, _BY)),
        Verb(Key("send_back", STEP_NAME, "Sends answers back from this step’s task."), _send_back, (_ITEM, _WITH)),
        Verb(Key("wait", DURATION.then(str), "Lets time pass."), _wait),
        Verb(Key("signal", STRING, "Sends this signal."), _signal, (_WITH,)),
        Verb(
            Key("finish", STEP_NAME, "Ends this step’s action, webhook or child case."),
            _finish,
            (_ITEM, _OUTCOME, _WITH),
        ),
        Verb(Key("fail", STEP_NAME, "Makes this step’s action or webhook give up."), _fail, (_ITEM,)),
        Verb(Key("resolve", one_of("retry", "skip", "fail"), "Resolves the open incidents."), _resolve),
        Verb(Key("withdraw", STEP_NAME, "Withdraws the task on this step."), _withdraw, (_ITEM,)),
        Verb(Key("add", STEP_NAME, "Adds an item to this for_each step."), _add, (_ITEM,)),
        Verb(Key("fill", STRING, "Has others take all the places of a row, as table.key, or of a table."), _fill),
        Verb(Key("free", STRING, "Has someone give back one place of a row."), _free),
        Verb(
            Key("move_appointment", STRING.but(holds=Holds.ANSWER), "Moves this question’s appointment."),
            _move_appointment,
            (_FULL, _WITH),
        ),
        Verb(
            Key("cancel_appointment", STRING.but(holds=Holds.ANSWER), "Cancels this question’s appointment."),
            _cancel_appointment,
        ),
        Verb(
            Key("call_off", STRING.but(holds=Holds.ANSWER), "Closes the desk of this question’s appointment."),
            _call_off,
        ),
        Verb(Key("cancel", one_of("true").but(schema={"const": True}), "Cancels the case."), _cancel),
    )
}


def _mails(case: MemoryCase, changed: Changes) -> Iterator[SentMail]:
    tokens, language = changed.tokens, case.case.language
    for effect in changed.effects:
        token = tokens.get(effect.token) or case.tokens[effect.token]
        match effect:
            case changes.SendReceipt() if changed.case.applicant:
                yield SentMail("receipt", token.step, (changed.case.applicant,))
            case changes.AnnounceEnding(subject=subject, body=body, reason=reason) if changed.case.applicant:
                words = "\n\n".join(pick(text, language) for text in (body, reason) if text)
                yield SentMail(
                    "ending", token.step, (changed.case.applicant,), (), pick(subject or {}, language), words
                )
            case changes.Invite() if token.recipients or token.role:
                roles = (token.role,) if token.role else ()
                yield SentMail("reminder" if effect.is_reminder else "task", token.step, token.recipients, roles)
            case changes.RequestPayment() if changed.case.applicant:
                yield SentMail("reminder" if effect.is_reminder else "task", token.step, (changed.case.applicant,))
            case changes.Escalate(to=to):
                yield SentMail("escalation", token.step, to.addresses, to.roles)
            case changes.SendMessage(to=to, subject=subject, body=body):
                yield SentMail(
                    "message", token.step, to.addresses, to.roles, pick(subject, language), pick(body, language)
                )
