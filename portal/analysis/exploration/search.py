"""A breadth-first search over the engine's states, within a bound on its work."""

from collections import deque
from collections.abc import Callable, Hashable, Iterator
from functools import partial

from portal.analysis.exploration.choices import Chooser, Visit
from portal.analysis.exploration.flaws import Inspector
from portal.analysis.exploration.independence import Independence
from portal.analysis.exploration.liveness import Liveness
from portal.analysis.exploration.routing import Routing
from portal.analysis.exploration.samples import Samples
from portal.analysis.exploration.states import Flaw, State, StateKey
from portal.analysis.moves import FIRST_DAY, new_case, open_tokens
from portal.engine.clock_commands import ExpireClock
from portal.engine.commands import Command, Finish, Start
from portal.engine.memory import MemoryCase
from portal.engine.rescue import Cancel, FireNow
from portal.engine.scopes import with_tables
from portal.engine.state import CaseState, Phase, Token
from portal.workflow.evaluation import Scope
from portal.workflow.model import Step, Workflow
from portal.workflow.tables import SAMPLES

# Combinations of answers tried for one move, so that one wide vote cannot use up the whole bound.
MOST_VARIANTS = 600
_FIRST_TOKEN = 1


class SearchModel:
    """What is worked out once for a workflow, whatever the search."""

    def __init__(self, workflow: Workflow) -> None:
        self.workflow, routing = workflow, Routing(workflow)
        self.samples = Samples(routing, FIRST_DAY)
        self.inspector = Inspector(self.samples)
        self.state_key = StateKey(Liveness(routing), self.inspector.meeting_places)
        self.independence = Independence(workflow)
        after = (each for name in workflow.cancellation_steps for each in routing.expressions(workflow.steps[name]))
        self.read_on_cancel = {step for step, _ in routing.closure(after)}


class Search:
    """`budget` counts the tokens that the engine handles, so that the result does not depend on the machine."""

    def __init__(self, model: SearchModel, budget: int, every_order: bool = False) -> None:
        self.model, self.budget, self.every_order = model, budget, every_order
        self.skeleton = model.samples.routing.skeleton()
        self.chooser = Chooser()
        self.seen: set[Hashable] = set()
        self.flaws: dict[Hashable, Flaw] = {}
        self.entered: set[str] = set()
        self.fired: set[str] = set()
        self.is_cut_short = self.met_endless_flaw = False

    def run(self, until_found: frozenset[Hashable] | None = None) -> None:
        queue = deque(self._admit(self._variants(None, None)))
        while queue and not (until_found and until_found <= self.flaws.keys()):
            if self.budget <= 0:
                self.is_cut_short = True
                return
            state = queue.popleft()
            queue.extend(self._admit([*self._successors(state), *self._cancellations(state), *self._expiries(state)]))

    def _cancellations(self, state: State) -> list[State]:
        """Cancel the case, if steps follow that, with every combination of the answers that they read."""
        if not self.model.workflow.on_cancel or state.case.case.state is not CaseState.RUNNING:
            return []
        return self._play(state, partial(self._move, state.case, Cancel(), state, None))

    def _successors(self, state: State) -> list[State]:
        found, tokens = [], self._movable(state.case)
        may_reduce = self._may_reduce(tokens)
        for token in tokens:
            variants = self._variants(state, token)
            if may_reduce and self.model.independence.can_go_first(token, variants):
                return variants
            found += variants
        return found

    def _expiries(self, state: State) -> list[State]:
        """Let the case's clock run out, if it is running and leads somewhere."""
        declared, clock, waiting = self.skeleton.clock, state.case.case.clock, list(state.case.branches())
        if not (declared and declared.then and clock and clock.deadline and waiting):
            return []
        return self._play(
            state, partial(self._move, state.case, ExpireClock(clock.deadline, is_early=True), state, waiting[0])
        )

    def _may_reduce(self, tokens: list[Token]) -> bool:
        """Say whether one order of these tokens' answers may stand for all."""
        return not self.every_order and self.model.read_on_cancel.isdisjoint(token.step for token in tokens)

    def _movable(self, case: MemoryCase) -> list[Token]:
        """List the tokens that may move. A for_each's items go in order, unless the workflow tells them apart."""
        ordered, tokens = self.model.samples.routing.ordered, dict[int | None, Token]()
        for token in open_tokens(case):
            is_alike = token.fan and not (token.step in ordered and case.workflow.steps[token.step].until)
            tokens.setdefault(token.fan if is_alike else token.number, token)
        late = [token for token in case.branches() if token.phase is Phase.JOIN and token.timers]
        return sorted([*tokens.values(), *late], key=self.model.independence.priority)

    def _variants(self, parent: State | None, token: Token | None) -> list[State]:
        """Play one move with every combination of the answers that it reads."""
        before = parent.case if parent else new_case(self.skeleton)
        return self._play(parent, partial(self._move, before, self._command(before, parent, token), parent, token))

    def _play(self, parent: State | None, move: Callable[[], State]) -> list[State]:
        found: list[State] = []
        for tried, state in enumerate(self.chooser.every_way(parent.decided if parent else {}, move)):
            self.budget -= 4 + len(self.chooser.decided) // 8
            if state:
                self.budget -= 2 * len(state.changes.created)
                self.budget -= sum(1 + (branch.remaining or 0) // 8 for branch in state.case.branches())
                self.budget -= len(state.case.tokens) // 25 + state.changes.work // 25
                found.append(state)
            if tried >= MOST_VARIANTS or self.budget <= 0:
                self.is_cut_short = True
                break
        return found

    def _command(self, case: MemoryCase, parent: State | None, token: Token | None) -> Command:
        if token and token.phase is Phase.JOIN and token.deadline:
            return FireNow(token.number, token.deadline)
        step, names = self._answered(self.model.workflow.steps[token.step if token else case.workflow.start], parent)
        scope = case.scope(token) if token else with_tables(Scope(FIRST_DAY), case.workflow, SAMPLES, "en")
        visit = Visit(self.chooser, self.model.samples, step, token.number if token else _FIRST_TOKEN, scope)
        if token:
            return Finish(token.number, visit.deferred(names, can_lapse=True))
        return Start(visit.deferred(names, can_lapse=False) if step.task and not step.for_each else {})

    def _answered(self, step: Step, parent: State | None) -> tuple[Step, list[str]]:
        """Give the step as it is to be answered, and the names of the answers to vary."""
        return step, [name for name in self.model.state_key.own_names[step.name] if name not in ("", "item")]

    def _key(self, state: State) -> Hashable:
        return self.model.state_key.key(state)

    def _move(self, before: MemoryCase, command: Command, parent: State | None, token: Token | None) -> State:
        case = before.fork(with_history=False)
        changes = case.run(command)
        state = State(case, changes, self.chooser.decided, parent, token or changes.created[0])
        state.flaws = list(self.model.inspector.after_move(state))
        return state

    def _admit(self, states: list[State]) -> Iterator[State]:
        for state in states:
            for token in state.changes.tokens.values():
                self.entered.add(token.step)
                if token.phase is not Phase.JOIN:
                    self.fired.add(token.step)
            if self._note(state.flaws) or (key := self._key(state)) in self.seen:
                continue
            self.seen.add(key)
            growth = self.model.inspector.multiplication(state)
            if not self._note([growth] if growth else []):
                yield state

    def _note(self, flaws: list[Flaw]) -> bool:
        """Keep the flaws that are new. Return whether the search must stop here."""
        for flaw in flaws:
            self.flaws.setdefault(flaw.identity, flaw)
        is_endless = any(flaw.is_endless for flaw in flaws)
        self.met_endless_flaw |= is_endless
        return is_endless
