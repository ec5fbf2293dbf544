"""A draft played by hand on the pure engine. It is replayed from its moves on every request, and stores nothing."""

from collections import Counter
from dataclasses import dataclass, replace
from datetime import date, datetime
from math import ceil
from urllib.parse import quote, unquote

from werkzeug.datastructures import FileStorage, MultiDict

from portal.analysis.moves import Move, item_names, open_tokens, read_move, run_move
from portal.analysis.places import TrialTables, sample_pools
from portal.analysis.scenarios import SCENARIO_KEYS, set_up
from portal.answers.send_backs import fixes_of, label_of, step_to_fix
from portal.answers.showing import ShownAnswer, show_answers
from portal.designer.drafts import CHANGED
from portal.designer.editing.outline import Data
from portal.designer.editing.spelling import inline
from portal.designer.simulated_mail import SimulatedMail, documents_in, simulate_mail, simulate_to_applicant
from portal.designer.simulated_receipts import appointment_letters, money_letters
from portal.durations import Calendar
from portal.engine.memory import MemoryCase
from portal.engine.scopes import earlier_answers, with_tables
from portal.engine.send_backs import returnables
from portal.engine.state import Phase, Token
from portal.errors import NotFound, Refusal
from portal.fields.fixes import Fixes
from portal.forms.attachments import Attachments
from portal.i18n import Message
from portal.services.clocks import describe_clock
from portal.steps.base import Completion
from portal.workflow import model, source
from portal.workflow.captions import duration_caption, people_caption
from portal.workflow.evaluation import Scope
from portal.workflow.nodes import Node
from portal.workflow.problems import InvalidWorkflow
from portal.workflow.text import Text
from portal.workflow.values import Answers, File, RowCopy, Value, plain

MOST_MOVES = 300
MOST_EVENTS = 10_000
_MOST_DEADLINES_AHEAD = 100
_NEW = "+"  # begins the key of a file that has just been chosen, since one of the same name may have been sent back
_CAPTIONS = {
    "fill": Message("Others take every place: %(name)s"),
    "free": Message("Someone frees a place: %(name)s"),
    "cancel": Message("The case was cancelled."),
    "move_appointment": Message("The appointment was moved."),
    "cancel_appointment": Message("The appointment was cancelled."),
    "call_off": Message("The appointment was cancelled because its desk is closed."),
}
_RESOLUTIONS = {"retry": Message("Try the step again"), "skip": Message("Skip the step")}


@dataclass(frozen=True)
class Turn:
    """Something that the case waits for and that the designer can play: a person, a signal, an action, a child."""

    step: model.Step
    scope: Scope
    who: str
    token: Token | None = None  # None for the start
    fixes: Fixes | None = None
    earlier_answers: Answers | None = None  # what its form starts from

    @property
    def name(self) -> str:
        return str(self.token.number) if self.token else ""

    @property
    def is_signal(self) -> bool:
        return self.step.work.completion is Completion.SIGNAL

    @property
    def other_outcomes(self) -> list[tuple[str, Text]]:
        """List the outcomes that a result may have, besides the usual one."""
        return list(self.step.work.options_of("outcome").items())[1:]

    @property
    def item(self) -> str | None:
        return next(iter(item_names(self.token)), None) if self.token else None

    @property
    def answer_to_sign(self) -> int | None:
        """Give the answer that holds the document that this person is asked to sign."""
        return self.token.sees.get(self.step.task.sign or "") if self.token and self.step.task else None

    def returnables(self, workflow: model.Workflow, language: str) -> dict[str, str]:
        """Name and label what this person could send back."""
        found = returnables(workflow, self.token, self.scope) if self.token else {}
        return {name: label_of(each, language) for name, each in found.items()}

    def shown(self, workflow: model.Workflow, language: str) -> list[tuple[model.Step, list[ShownAnswer]]]:
        named: dict[str, list[str | None]] = {}
        for each in self.step.task.show if self.step.task else ():
            if self.token and each.step in self.token.sees:
                named.setdefault(each.step, []).append(each.field)
        shown = []
        for name, fields in named.items():
            step, only = workflow.steps[name], None if None in fields else set(filter(None, fields))
            shown.append((step, show_answers(step, self.scope.answers(name), language, only=only, scope=self.scope)))
        return shown

    def answering(self, answers: Answers) -> Move:
        fields = self.step.fields
        if self.fixes:
            return Move("answer", self.step.name, _written(self.fixes.replacements(answers)))
        given = {
            name: _written(value)
            for name, value in answers.items()
            if name in fields and not fields[name].value and (value not in (None, []) or fields[name].default)
        }
        if not self.token:
            return Move("start", "", given, answers.get("outcome"))
        return Move("answer", self.step.name, given, answers.get("outcome"), self.item)

    def outside_move(self, verb: str, outcome: str | None = None) -> Move:
        if signal := self.step.work.awaited_signal:
            return Move("signal", signal)
        return Move("fail" if verb == "fail" else "finish", self.step.name, outcome=outcome, item=self.item)


@dataclass(frozen=True)
class Played:
    move: Move
    at: datetime
    letters: list[SimulatedMail]
    documents: dict[int, ShownAnswer]  # by the answer that holds their words
    results: list[tuple[model.Step, list[ShownAnswer]]]  # what steps with no form gave: a number, an amount
    parked: list[str]


class Simulator:
    def __init__(self, workflow: model.Workflow, calendar: Calendar, language: str, written: str) -> None:
        """Replay the scenario `written`. It stops, and says why, at a move that the draft does not allow."""
        self.workflow, self.language, self._site_calendar = workflow, language, calendar
        keys = source.parse(source.decode(written)).keys(SCENARIO_KEYS)
        self._setting = {key: node.string() for key, node in keys.given.items() if key not in ("name", "moves")}
        self.case = set_up(workflow, keys, calendar)
        self.case.case = replace(self.case.case, language=language)
        self.moves: list[Played] = []
        self.interruption: Message | None = None
        try:
            for node in keys.each("moves", lambda node: node):
                if "expect" not in node.key_lines:
                    self.play(read_move(node))
            if workflow.schedule and not self.moves:
                self.play(Move("start"))
        except Refusal as refusal:
            self.interruption = refusal.problems[0].message if isinstance(refusal, InvalidWorkflow) else refusal.message

    def play(self, move: Move) -> None:
        if len(self.moves) >= MOST_MOVES or len(self.case.events) > MOST_EVENTS:
            raise Refusal(Message("This trial is too long to go on. Start again."))
        case = self.case.fork()
        letters: list[SimulatedMail] = []
        for changes in run_move(case, move):
            letters += simulate_mail(case, changes, self.language)
            letters += simulate_to_applicant(case, money_letters(case, changes), self.language)
        if self.workflow.calendars:
            news = appointment_letters(self.case, case, move.verb == "call_off")
            letters += simulate_to_applicant(case, news, self.language)
        documents, results = {}, []
        for number, answer in case.written.items():
            step = self.workflow.steps.get(answer.step)
            if number in self.case.written or not step or step.task or not isinstance(answer.values, dict):
                continue
            shown = show_answers(step, answer.values, self.language)
            if step.work.document and answer.values:
                documents[number] = shown[0]
            elif shown := [each for each in shown if each.text and each.name not in ("outcome", "digest")]:
                results.append((step, shown))
        self.case, parked = case, sorted(token.step for token in open_tokens(case))
        self.moves.append(Played(move, case.now, letters, documents, results, parked))

    def documents_in(self, answer: int) -> dict[int, str]:
        return documents_in(self.case, answer)

    def words_of_document(self, answer: str) -> Answers:
        """Give what a document step wrote in this trial, by the number of its answer."""
        for number in (number for each in self.moves for number in each.documents if str(number) == answer):
            return dict(self.case.written[number].values)
        raise NotFound(CHANGED)

    def pool_label(self, name: str) -> str:
        """Give the words for what a scenario fills or frees: a row's label, or else the name itself."""
        table, _, key = name.partition(".")
        rows = self.workflow.tables[table].sample if table in self.workflow.tables else []
        return next((row.label(self.language) for row in rows if row.key == key), name)

    def places(self, is_waiting: bool) -> list[str]:
        """List the rows whose places the case holds, or waits for."""
        names = {each.claim.pool: each.name for each in sample_pools(self.workflow)}
        own = (each for each in self.case.shared.places if each.is_waiting == is_waiting and each.pool in names)
        return [self.pool_label(names[each.pool]) for each in own]

    @property
    def next_deadline(self) -> datetime | None:
        return min((deadline for deadline, _ in self.case.deadlines()), default=None)

    @property
    def time_limit(self) -> str | None:
        return describe_clock(
            self.workflow, self.case.case.clock, self.case.calendar.today(self.case.now), self.language
        )

    def wait_for_next_deadline(self) -> None:
        if not self.next_deadline:
            raise Refusal(Message("This case has no deadline."))
        self._wait_until(self.next_deadline)

    def wait_in_vain(self, token: Token) -> None:
        """Let time pass until a deadline ends a token's wait, as it does if a payment fails or no place comes free."""
        ahead = self.case.fork()
        for _ in range(_MOST_DEADLINES_AHEAD):
            if not (due := ahead.deadlines()):
                break
            ahead.advance_to(min(due)[0])
            if all(each.number != token.number for each in open_tokens(ahead)):
                self._wait_until(ahead.now)
                return
        raise Refusal(Message("The case would go on waiting: no deadline ends this step. You can add one to it."))

    def _wait_until(self, moment: datetime) -> None:
        seconds = max(1, ceil((moment - self.case.now).total_seconds()))
        unit, size = next(each for each in (("h", 3600), ("m", 60), ("s", 1)) if not seconds % each[1])
        days = f"{max(1, round(seconds / 86400))}d"
        is_whole_days = self.case.calendar.after(self.case.now, Node(days, 1).duration()) == moment
        self.play(Move("wait", days if is_whole_days else f"{seconds // size}{unit}"))

    def written(self, count: int | None = None) -> str:
        return inline(self._setting | {"moves": [_written(each.move.as_written()) for each in self.moves[:count]]})

    def starting_on(self, day: date) -> "Simulator":
        return Simulator(self.workflow, self._site_calendar, self.language, inline({"now": f"{day} 09:00"}))

    def without_last_move(self) -> "Simulator":
        return Simulator(self.workflow, self._site_calendar, self.language, self.written(-1))

    def as_scenario(self, name: str) -> dict[str, Data]:
        """Write the run as a scenario. It expects the route and not the words, so that rewording cannot fail it."""
        moves = []
        for each in self.moves:
            moves += [_written(each.move.as_written()), {"expect": {"parked": each.parked}}]
        visits = Counter(
            token.step for token in self.case.tokens.values() if token.phase is not Phase.JOIN and not token.fan
        )
        ends = {step.name: str(visits[step.name]) for step in self.workflow.steps.values() if not step.flows}
        moves[-1]["expect"] |= {"state": self.case.case.state.value} | ({"visits": ends} if ends else {})
        calendar = self.case.calendar
        where = {"time_zone": calendar.time_zone} | ({"holidays": calendar.country} if calendar.country else {})
        return {"name": name} | self._setting | where | {"moves": moves}

    def turns(self) -> list[Turn]:
        case, steps = self.case, self.workflow.steps
        case.tables = TrialTables(case)
        if not case.tokens:
            scope = Scope(case.calendar.today(case.now), option_label=self.workflow.option_label)
            scope = with_tables(scope, self.workflow, case.tables, self.language)
            return [
                Turn(steps[self.workflow.start], scope, people_caption(self.workflow, model.Assign(), self.language))
            ]
        waiting = (token for token in open_tokens(case) if steps[token.step].work.completion is not Completion.CLOCK)
        # What only waits beside the others, such as a possible duplicate, is not the next thing to play.
        in_order = sorted(waiting, key=lambda token: not steps[token.step].work.keeps_case_open)
        return [self._turn(step_to_fix(steps[token.step], token), token) for token in in_order]

    def _turn(self, step: model.Step, token: Token) -> Turn:
        fixes = fixes_of(step, token, self.case.written.__getitem__)
        scope = self.case.scope(token)
        earlier = earlier_answers(token, scope) if _starts_from_last_round(self.case, step, token) else None
        return Turn(step, scope, self._who(token), token, fixes, earlier)

    def _who(self, token: Token) -> str:
        if not self.workflow.steps[token.step].task:
            return ""
        if token.recipients and not token.for_applicant:
            return ", ".join(token.recipients)
        if token.role:
            return Message("someone with the role “%(role)s”", role=token.role).in_language(self.language)
        return people_caption(self.workflow, model.Assign(), self.language)

    def caption(self, move: Move) -> str:
        if words := _RESOLUTIONS.get(move.target) if move.verb == "resolve" else _CAPTIONS.get(move.verb):
            return words.with_values(name=self.pool_label(move.target)).in_language(self.language)
        if move.verb == "wait":
            passed = duration_caption(Node(move.target, 1).duration(), self.language)
            return Message("Time passes: %(duration)s", duration=passed).in_language(self.language)
        if not (step := self.workflow.steps.get(self.workflow.start if move.verb == "start" else move.target)):
            return f"{move.verb} {move.target}"
        title = step.title.render(self.language) + (f" ({move.item})" if move.item else "")
        outcome = move.outcome and self.workflow.option_label(step.name, "outcome", move.outcome, self.language)
        if move.verb == "fail":
            outcome = Message("It fails").in_language(self.language)
        if move.verb == "send_back":
            outcome = Message("Sent back to the applicant").in_language(self.language)
        return (
            Message("%(label)s: %(value)s", label=title, value=outcome).in_language(self.language) if outcome else title
        )

    def highlights(self) -> dict[str, list[str]]:
        highlights = {token.step: ["visited"] for token in self.case.tokens.values()}
        highlights |= {token.step: ["live"] for token in self.case.tokens.values() if token.is_live}
        return highlights | {incident.step: ["incident"] for incident in self.case.open_incidents()}

    def counts(self) -> Counter[str]:
        return Counter(token.step for token in self.case.tokens.values() if token.is_live and not token.is_fan)


def _starts_from_last_round(case: MemoryCase, step: model.Step, token: Token) -> bool:
    """Say whether a form is filled in again. As in a real case, a judgement is not, nor another person's answers."""
    if not step.task or step.task.starts_blank or step.name not in token.sees:
        return False
    if token.for_applicant or token.fixes:
        return True
    if step.task.show and step.name != case.workflow.start:
        return False
    visit = case.tokens[case.written[token.sees[step.name]].token]
    earlier = (each for each in (visit, *case.items(visit.number)) if each.item == token.item)
    is_same_person = any(each.for_applicant or set(token.recipients) <= set(each.recipients) for each in earlier)
    return is_same_person or not token.recipients or visit.number == 1


def _written(value: Value) -> Data:
    """Write a value as a scenario holds it: everything is text, a row is its key and a file is its name."""
    match value:
        case RowCopy():
            return str(value["key"])
        case dict():
            return {name: _written(entry) for name, entry in value.items()}
        case list():
            return [_written(entry) for entry in value]
        case File():
            return value.name
        case bool():
            return str(value).lower()
    return None if value is None else str(plain(value))


class _NamedFiles(dict[str, File]):
    """Nothing is stored, so a file's key spells its name."""

    def __contains__(self, key: object) -> bool:
        return True

    def __missing__(self, key: str) -> File:
        return File(key, unquote(key.removeprefix(_NEW)), 1)


def pretended_files(arriving: "MultiDict[str, FileStorage]") -> Attachments:
    return Attachments(_NamedFiles(), arriving, lambda stream, name, size: File(_NEW + quote(name), name, size))
