"""A second search, for a grant that no decision backs and for a run that reaches both endings.

A doubt is something that must not lead to a grant, such as a task that timed out. Each state follows one doubt at most,
until the case is granted or the doubt is cleared, so that ten silent reviewers make ten searches and not a thousand.
"""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace

from portal.analysis.exploration.choices import LAPSE, LazyAnswer
from portal.analysis.exploration.decisions import Decisions
from portal.analysis.exploration.search import Search, SearchModel
from portal.analysis.exploration.states import SKIP, Flaw, State
from portal.analysis.findings import Kind
from portal.engine.commands import Command, Finish, Start
from portal.engine.memory import MemoryCase
from portal.engine.state import Answer, IncidentKind, Phase, Token, TokenState
from portal.i18n import Message
from portal.workflow import model
from portal.workflow.values import Value

_MESSAGES = {
    Kind.GRANT_BY_TIMEOUT: Message(
        "The request is granted at “%(to)s” when nobody answers “%(step)s” in time. "
        "Lead silence elsewhere, or add “tacit: true” to the ending if that is meant."
    ),
    Kind.GRANT_BY_CLOCK: Message(
        "The request is granted at “%(to)s” when the clock runs out and leads to “%(step)s”. "
        "Lead it elsewhere, or add “tacit: true” to the ending if that is meant."
    ),
    Kind.GRANT_BY_SKIP: Message(
        "The request is granted at “%(to)s” when staff skip “%(step)s”. "
        "Make the flow that grants depend on an answer that was given, and let “else” refuse."
    ),
    Kind.GRANT_BY_EMPTY_LIST: Message(
        "The request is granted at “%(to)s” when “%(step)s” has nobody to ask. "
        "Lead an empty list elsewhere, or add “tacit: true” to the ending if that is meant."
    ),
    Kind.GRANT_BY_JOIN_DEADLINE: Message(
        "The request is granted at “%(to)s” when a join stops waiting for “%(step)s”. "
        "Test its answer after the join, or add “tacit: true” to the ending if that is meant."
    ),
    Kind.GRANT_WITHOUT_WAITING: Message(
        "The request is granted at “%(to)s” without the approval of “%(step)s”. "
        "Wait for it with “join: all”, or add “tacit: true” to the ending if that is meant."
    ),
    Kind.GRANT_BY_UNNAMED_OUTCOME: Message(
        "The request is granted at “%(to)s” on the outcome “%(outcome)s” of “%(step)s”, which no flow names. "
        "Name each outcome that grants in a “when”, and let “else” refuse."
    ),
    Kind.BOTH_ENDINGS: Message(
        "A case can reach both endings, “%(other)s” and then “%(step)s”, by ways that part at “%(fork)s”. "
        "Make their flows exclude each other, or add “withdraw: true” to the first."
    ),
}


@dataclass(frozen=True)
class Doubt:
    kind: Kind
    token: Token  # the visit that gave no decision
    line: int
    flow: int | None = None
    outcome: str | None = None
    since: int = 0  # for a join's deadline, the first number that the case gave out after it

    @property
    def identity(self) -> tuple[Kind, str, str | None]:
        return self.kind, self.token.step, self.outcome


class GrantSearch(Search):
    def __init__(self, model: SearchModel, budget: int) -> None:
        super().__init__(model, budget)
        self.workflow, self.decisions = model.workflow, Decisions(model.samples)
        self.skeleton = model.samples.routing.skeleton(with_endings=True)
        self._doubts: dict[State | None, Doubt] = {}

    @property
    def found(self) -> list[Flaw]:
        """List the flaws, but for a skip that repeats what a timeout or an unnamed outcome has shown of its step."""
        flaws = [flaw for flaw in self.flaws.values() if flaw.kind in _MESSAGES]
        reported = {flaw.step for flaw in flaws if flaw.kind in (Kind.GRANT_BY_TIMEOUT, Kind.GRANT_BY_UNNAMED_OUTCOME)}
        return [flaw for flaw in flaws if flaw.kind is not Kind.GRANT_BY_SKIP or flaw.step not in reported]

    def _cancellations(self, state: State) -> list[State]:
        """Give none: no grant can follow one."""
        return []

    def _may_reduce(self, tokens: list[Token]) -> bool:
        steps = {token.step for token in tokens}
        return not any(self.decisions.can_overtake(one, other) for one in steps for other in steps - {one})

    def _answered(self, step: model.Step, parent: State | None) -> tuple[model.Step, list[str]]:
        step, names = super()._answered(step, parent)
        if step.name in self.decisions.gates and not step.for_each and parent not in self._doubts:
            step = replace(step, timeouts=(*step.timeouts, SKIP))
        return step, [*names, "outcome"] if step.work.options_of("outcome") and "outcome" not in names else names

    def _move(self, before: MemoryCase, command: Command, parent: State | None, token: Token | None) -> State:
        """Choose how the step ended even if no flow asks: that no flow asks may be the very flaw."""
        state = super()._move(before, command, parent, token)
        if isinstance(command, Start | Finish) and state.moved.step in self.decisions.before_grant:
            for name in (LAPSE, "outcome"):
                if name in command.answers:
                    command.answers[name].value()
        return state

    def _play(self, parent: State | None, move: Callable[[], State]) -> list[State]:
        """Leave out a move that opens an incident: staff have the next word, and the first search reports it."""
        states = super()._play(parent, move)
        return [state for state in states if all(each.kind is IncidentKind.ENDING for each in state.changes.opened)]

    def _key(self, state: State) -> Hashable:
        doubt = self._doubts.get(state)
        standing = doubt and frozenset(
            (token.step, self._concerns(doubt, token), self._is_cleared(state, doubt, token))
            for token in state.case.branches()
        )
        return super()._key(state), state.case.case.ending, doubt and doubt.identity, standing

    def _admit(self, states: list[State]) -> Iterator[State]:
        return super()._admit([copy for state in states for copy in self._with_doubts(state)])

    def _with_doubts(self, state: State) -> Iterator[State]:
        """Yield the state as it is, and once more for each doubt that still stands."""
        if state.parent in self._doubts:
            doubts = [self._doubts[state.parent]]
        else:
            doubts = [] if state.parent and state.parent.case.case.ending else list(self._new_doubts(state))
            if state.decided.get((state.moved.number, LAPSE)) is SKIP:
                doubts = [doubt for doubt in doubts if doubt.kind is Kind.GRANT_BY_SKIP]
            else:
                self._note(list(self._both_endings(state)))
                yield state
        grant = _granting_token(state)
        for doubt in (each for each in doubts if (each.kind, each.identity) not in self.flaws):
            if grant and self._stands(state, doubt, grant) and not self._is_meant(doubt, grant):
                self._note([self._flaw(state, doubt, grant)])
            elif not state.case.case.ending and any(self._stands(state, doubt, each) for each in state.case.branches()):
                self._doubts[copy := replace(state)] = doubt
                yield copy

    def _both_endings(self, state: State) -> Iterator[Flaw]:
        for incident in state.changes.opened:
            events = (event for earlier in state.trail for event in earlier.changes.events)
            ended = next(event.data["token"] for event in events if event.type == "case.ending")
            tokens = {number: token for earlier in state.trail for number, token in earlier.changes.tokens.items()}
            first, second = tokens[ended], tokens[incident.token]
            fork = self.workflow.steps[_last_shared_step(first, second)]
            message = _MESSAGES[Kind.BOTH_ENDINGS].with_values(fork=fork.name, other=first.step, step=second.step)
            yield Flaw(Kind.BOTH_ENDINGS, frozenset({first.step, second.step}), fork.name, fork.line, message, state)

    def _new_doubts(self, state: State) -> Iterator[Doubt]:
        tokens, grant = state.case.tokens, _granting_token(state)
        if state.is_expiry and self.workflow.clock:
            first = state.changes.created[0]
            yield Doubt(Kind.GRANT_BY_CLOCK, first, self.workflow.clock.line, since=first.number)
            return
        for answer in state.changes.answers:
            # The copy of a table is an answer that no token gave.
            if answer.token and not tokens[answer.token].fan and (doubt := self._doubt_about(state, answer)):
                yield doubt
        towards_grant = (
            [grant] if grant else [each for each in state.case.branches() if each.step in self.decisions.before_grant]
        )
        for token in {**state.changes.tokens, **{each.number: each for each in state.case.branches()}}.values():
            if token.fan or token.phase is Phase.JOIN or (grant and token.number >= grant.number):
                continue
            line, is_dropped = self.workflow.steps[token.step].line, token.state is TokenState.WITHDRAWN
            if state.parent and state.moved.phase is Phase.JOIN and self._is_late(state, token):
                yield Doubt(Kind.GRANT_BY_JOIN_DEADLINE, token, line, since=state.parent.case.case.next_number)
            elif token.step in self.decisions.deciding:
                went_elsewhere = token.answer and all(
                    each.sees.get(token.step) != token.answer for each in towards_grant
                )
                if is_dropped or went_elsewhere or (grant and token.is_live):
                    yield Doubt(Kind.GRANT_WITHOUT_WAITING, token, line)

    def _is_late(self, state: State, token: Token) -> bool:
        """Say whether the token was on its way to the join whose deadline has just passed."""
        join = state.moved.step
        is_left = token.state is TokenState.WITHDRAWN or join in token.late_for
        return is_left and token.number in state.changes.tokens and token.step in self.workflow.graph.feeders(join)

    def _doubt_about(self, state: State, answer: Answer) -> Doubt | None:
        """Find a doubt about a step's answers. For a for_each, one real answer that a flow names is enough."""
        step, token = self.workflow.steps[answer.step], state.case.tokens[answer.token]
        flow = self._flow_taken(state, step)
        line = step.line if flow is None else step.flows[flow].line
        entries = answer.values if isinstance(answer.values, list) else [answer.values]
        if not entries:
            return Doubt(Kind.GRANT_BY_EMPTY_LIST, token, line, flow) if step.task else None
        lapses = [_chosen(state, entry.get(LAPSE)) for entry in entries]
        if lapses[0] is SKIP:
            return Doubt(Kind.GRANT_BY_SKIP, token, line, flow)
        outcomes = [
            _chosen(state, entry.get("outcome")) for entry, lapse in zip(entries, lapses, strict=True) if not lapse
        ]
        if not outcomes:
            return Doubt(Kind.GRANT_BY_TIMEOUT, token, lapses[0].line)
        if (unnamed := self.decisions.unnamed_outcomes(step)) and unnamed.issuperset(outcomes):
            return Doubt(Kind.GRANT_BY_UNNAMED_OUTCOME, token, line, flow, outcomes[0])
        return None

    def _flow_taken(self, state: State, step: model.Step) -> int | None:
        entered = {token.step for token in state.changes.created} & self.decisions.before_grant
        taken = [place for place, flow in enumerate(step.flows) if flow.to in entered]
        return min(taken, key=lambda place: bool(step.flows[place].when), default=None)

    def _stands(self, state: State, doubt: Doubt, token: Token) -> bool:
        may_grant = token.step in self.decisions.before_grant
        return may_grant and self._concerns(doubt, token) and not self._is_cleared(state, doubt, token)

    def _concerns(self, doubt: Doubt, token: Token) -> bool:
        """Say whether a doubt concerns this token. A branch that was sent back has begun another round."""
        source = doubt.token
        if doubt.kind is Kind.GRANT_BY_CLOCK:
            return token.lineage.get(source.step, 0) >= source.number
        earlier = self.workflow.graph.dominators[source.step] - {source.step}
        if any(token.lineage.get(name, 0) > source.number for name in earlier):
            return False
        if doubt.kind in (Kind.GRANT_WITHOUT_WAITING, Kind.GRANT_BY_JOIN_DEADLINE):
            return token.lineage.get(source.step, 0) <= source.number
        return token.sees.get(source.step) == source.answer

    def _is_cleared(self, state: State, doubt: Doubt, token: Token) -> bool:
        """Say whether the branch has another decision, which takes the place of the missing one."""
        source, case = doubt.token, state.case
        if doubt.kind is Kind.GRANT_BY_CLOCK:
            return any(answer > doubt.since and name in self.decisions.deciding for name, answer in token.sees.items())
        for name, answer in token.sees.items():
            decider = case.tokens[case.written[answer].token]
            if name == source.step:
                continue
            if doubt.kind is Kind.GRANT_WITHOUT_WAITING:
                if source.sees.get(name) != answer and self.decisions.can_replace(name, source.step):
                    return True
            elif (answer >= doubt.since if doubt.since else decider.sees.get(source.step) == source.answer) and (
                self.decisions.stands_in(name, source.step)
            ):
                return True
        return False

    def _is_meant(self, doubt: Doubt, grant: Token) -> bool:
        return self.decisions.endings[grant.step].is_tacit and doubt.kind is not Kind.GRANT_BY_UNNAMED_OUTCOME

    def _flaw(self, state: State, doubt: Doubt, grant: Token) -> Flaw:
        step, outcome = doubt.token.step, {"outcome": doubt.outcome} if doubt.outcome else {}
        message = _MESSAGES[doubt.kind].with_values(to=grant.step, step=step, **outcome)
        return Flaw(doubt.kind, doubt.identity, step, doubt.line, message, state, flow=doubt.flow)


def _last_shared_step(first: Token, second: Token) -> str:
    """Find the step where the ways of two tokens parted."""
    shared = first.lineage.items() & second.lineage.items()
    return max(shared, key=lambda visit: visit[1])[0] if shared else second.step


def _granting_token(state: State) -> Token | None:
    """Find the token with which this move granted the request."""
    for event in state.changes.events:
        if event.type == "case.ending" and event.data["ending"] == model.Result.GRANTED:
            return state.case.tokens[event.data["token"]]
    return None


def _chosen(state: State, value: Value) -> Value:
    return state.decided.get(value.key) if isinstance(value, LazyAnswer) else value
