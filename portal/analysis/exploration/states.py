"""A state of the search, and what makes two states the same."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import cast

from portal.analysis.exploration.choices import LAPSE, Decided, LazyAnswer
from portal.analysis.exploration.liveness import Liveness
from portal.analysis.findings import Finding, Kind, Silence, TakenMove
from portal.engine.changes import Changes
from portal.engine.joins import cohort_number
from portal.engine.memory import MemoryCase
from portal.engine.state import Phase, Token, TokenState
from portal.i18n import Message
from portal.workflow import model
from portal.workflow.values import Value, plain

_UNREAD = object()
# Staff skip a step: like a timeout with no outcome, it goes on with no answer.
SKIP = model.Timeout(model.When(), "resume")


@dataclass(eq=False)
class State:
    """A case after one more move. `moved` is the token that was answered, or whose join ran out of time."""

    case: MemoryCase
    changes: Changes
    decided: Decided
    parent: "State | None"
    moved: Token
    # (step, cohort) for each visit to a step where branches meet without a join.
    meetings: frozenset[tuple[str, int]] = frozenset()
    flaws: list["Flaw"] = field(default_factory=list)
    # How many live tokens there are of each kind, leaving aside how they are related.
    token_counts: Counter[Hashable] = field(default_factory=Counter)

    @property
    def trail(self) -> list["State"]:
        states = [self]
        while states[-1].parent:
            states.append(states[-1].parent)
        return states[::-1]

    @property
    def is_expiry(self) -> bool:
        """Say whether the move was the case's clock running out. `moved` is then a token that was waiting."""
        return any(event.type == "clock.expired" for event in self.changes.events[:1])

    def way(self) -> tuple[TakenMove, ...]:
        """List the moves that lead here, with the answers that mattered."""
        given: dict[int, list[tuple[str, Value]]] = defaultdict(list)
        for (token, *path), value in self.decided.items():
            if path != [LAPSE] and not (isinstance(value, list) and value and isinstance(value[0], dict)):
                name = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path)[1:]
                given[token].append((name, value))
        return tuple(
            TakenMove(state.moved.step, silence=Silence.TIMEOUT)
            if state.is_expiry
            else self._turn(state.moved, given[state.moved.number])
            for state in self.trail
        )

    def _turn(self, token: Token, answers: list[tuple[str, Value]]) -> TakenMove:
        item = str(plain(token.item)) if token.fan and not isinstance(token.item, dict | list) else None
        if (lapse := self.decided.get((token.number, LAPSE))) or token.phase is Phase.JOIN:
            return TakenMove(token.step, item, silence=Silence.SKIPPED if lapse is SKIP else Silence.TIMEOUT)
        return TakenMove(token.step, item, tuple(answers))


@dataclass(frozen=True)
class Flaw:
    """`message` is None for what the author said is meant. Past an endless flaw, states would only pile up."""

    kind: Kind
    about: Hashable  # tells it from other flaws of its kind
    step: str
    line: int
    message: Message | None
    state: State
    is_endless: bool = False
    flow: int | None = None

    @property
    def identity(self) -> Hashable:
        return self.kind, self.about

    def finding(self) -> Finding:
        assert self.message
        return Finding(self.kind, self.line, self.message, self.step, self.flow, way=self.state.way())


class StateKey:
    """Tokens are numbered by history; two states are alike when only those numbers and dead answers differ."""

    def __init__(self, liveness: Liveness, meeting_places: Iterable[str]) -> None:
        self.liveness, self.workflow = liveness, liveness.workflow
        graph = self.workflow.graph
        self.joins_ahead: dict[str, list[str]] = {name: [] for name in self.workflow.steps}
        for target in (*(step.name for step in self.workflow.joins), *meeting_places):
            for name in graph.feeders(target) | ({target} if self.workflow.steps[target].join else set()):
                self.joins_ahead[name].append(target)
        self.own_names: dict[str, list[str]] = defaultdict(list)
        for step, name in sorted(liveness.routing.needed):
            self.own_names[step].append(name)

    def key(self, state: State) -> Hashable:
        """Compute the key that equivalent states share, and count the state's tokens."""
        tokens = list(state.case.branches())
        kinds = [self._kind(state, token) for token in tokens]
        state.token_counts = Counter(kinds)
        orderings = [list(self._orderings(state, token)) for token in tokens]
        numbers = defaultdict(set)
        for label, number in (each for found in orderings for each in found):
            numbers[label].add(number)
        ranks = {label: sorted(found) for label, found in numbers.items()}
        related = (tuple((label, ranks[label].index(number)) for label, number in found) for found in orderings)
        clock = state.case.case.clock
        return frozenset(Counter(zip(kinds, related, strict=True)).items()), clock and clock.state

    def _orderings(self, state: State, token: Token) -> Iterator[tuple[Hashable, int]]:
        """List the numbers whose order among tokens matters: their cohorts, and which answer is the later one."""
        for target in self.joins_ahead[token.step]:
            cohort = cohort_number(self.workflow, token, target)
            yield target, cohort
            if token.late_for.get(target) == cohort or (target, cohort) in state.meetings:
                yield (target, "passed"), 0
        for step in self._seen(token):
            yield (step, "answer"), token.sees[step]

    def _seen(self, token: Token) -> list[str]:
        if token.state is TokenState.ERROR and token.phase is not Phase.JOIN:
            return []
        seen = [step for step in self.liveness.ahead[token.step] if step in token.sees]
        if token.phase is not Phase.JOIN:
            return seen
        cohort, afresh = cohort_number(self.workflow, token, token.step), self.liveness.always_answered[token.step]
        return [step for step in seen if step not in afresh or token.sees[step] > cohort]

    def _kind(self, state: State, token: Token) -> Hashable:
        ahead, written = self.liveness.ahead[token.step], state.case.written
        seen = tuple(
            (step, self._answers(state, step, written[token.sees[step]].values, ahead[step]))
            for step in self._seen(token)
        )
        if not token.is_fan:
            return token.step, token.state, token.phase, seen
        names = self.own_names[token.step]
        items = [
            self._entry(state, written[item.answer].values if item.answer else {"item": item.item}, names)
            if not item.is_live or "item" in names
            else item.state
            for item in state.case.items(token.number)
        ]
        return token.step, token.state, token.phase, seen, (token.remaining, self._together(token.step, items))

    def _answers(self, state: State, step: str, values: Value, names: tuple[str, ...]) -> Hashable:
        if isinstance(values, list):
            return self._together(step, [self._entry(state, entry, self.own_names[step]) for entry in values])
        return self._entry(state, values, self.own_names[step] if "" in names else names)

    def _entry(self, state: State, values: Value, names: Iterable[str]) -> Hashable:
        return tuple(_frozen(values.get(name), state.decided) for name in (LAPSE, *names))

    def _together(self, step: str, entries: list[Hashable]) -> Hashable:
        return tuple(entries) if step in self.liveness.routing.ordered else frozenset(Counter(entries).items())


def _frozen(value: Value, decided: Decided) -> Hashable:
    if isinstance(value, LazyAnswer):
        value = decided.get(value.key, _UNREAD)
    if isinstance(value, list | dict):
        return tuple(_frozen(entry, decided) for entry in (value.values() if isinstance(value, dict) else value))
    return id(value) if isinstance(value, model.Timeout) else cast(Hashable, value)
