"""The flaws that one move can show, each with the answers that lead to it."""

from collections.abc import Iterator

from portal.analysis.exploration.samples import Samples
from portal.analysis.exploration.states import Flaw, State
from portal.analysis.failures import place_of
from portal.analysis.findings import Kind
from portal.engine.joins import cohort_number
from portal.engine.movement import flows_taken
from portal.engine.state import Incident, IncidentKind, Phase, Token, TokenState
from portal.i18n import Message
from portal.workflow import model
from portal.workflow.expressions import Expression
from portal.workflow.names import expressions_in


class Inspector:
    def __init__(self, samples: Samples) -> None:
        self.samples, self.workflow = samples, samples.workflow
        graph, steps = self.workflow.graph, self.workflow.steps
        self.meeting_places = [name for name in graph.dominators if self._is_meeting_place(steps[name])]
        self.needs = {name: found for name, step in steps.items() if (found := _needs(step, self.workflow))}
        self.blocks: dict[str, list[tuple[str, frozenset[str]]]] = {name: [] for name in steps}
        for join in self.workflow.joins:
            inside = graph.feeders(join.name) - {graph.split_of(join.name)}
            for name in inside if join.join and join.join.wait == "all" else ():
                if any(flow.to not in inside | {join.name} and flow.withdraw is None for flow in steps[name].flows):
                    self.blocks[name].append((join.name, inside | {join.name}))

    def _is_meeting_place(self, step: model.Step) -> bool:
        """Say whether entering a step twice matters. It does not if the step only ends its branch."""
        if step.join or step.merges_freely or not (step.work.markers or step.flows):
            return False
        sources = set(self.workflow.graph.predecessors[step.name])
        flows = [flow for name in sources for flow in self.workflow.steps[name].flows if flow.to == step.name]
        return len(flows) > 1 and all(flow.withdraw is not False for flow in flows)

    def after_move(self, state: State) -> Iterator[Flaw]:
        """Find the flaws that a move has brought about, and note the state's meetings."""
        for incident in state.changes.opened:
            yield from self._incident(state, incident)
        if any(incident.kind is IncidentKind.LOOP for incident in state.changes.opened):
            return
        for token in state.changes.tokens.values():
            if self.blocks[token.step] and token.state is TokenState.DONE and token.phase is Phase.LEAVE:
                yield from () if token.fan else self._leaves_other_branches(state, token)
            if token.step in self.needs and token.phase is not Phase.JOIN and token.state is not TokenState.WITHDRAWN:
                yield from self._missing_answers(state, token)
        yield from self._merges(state)

    def _incident(self, state: State, incident: Incident) -> Iterator[Flaw]:
        step, token = self.workflow.steps[incident.step], state.case.tokens[incident.token]
        if incident.kind is IncidentKind.LOOP:
            yield self._runaway(state)
        elif incident.kind is IncidentKind.JOIN:
            message = Message(
                "The join “%(step)s” can be left unable to fire. %(cause)s", step=step.name, cause=incident.message
            )
            yield Flaw(Kind.STUCK_JOIN, step.name, step.name, step.line, message, state)
        elif self.samples.is_guessed([*self.samples.routing.expressions(step), *step.work.formulas.values()]):
            return
        elif incident.kind is IncidentKind.DEAD_END:
            yield _dead_end(state, step, token)
        elif incident.kind is IncidentKind.EXPRESSION:
            source = incident.message.values.get("source")
            failed = next((each for each in expressions_in(step) if each.source == source), None)
            line, flow = (failed.line, place_of(step, failed)[0]) if failed else (step.line, None)
            yield Flaw(
                Kind.FAILING_EXPRESSION, (step.name, source), step.name, line, incident.message, state, flow=flow
            )

    def _runaway(self, state: State) -> Flaw:
        latest = {token.step for token in state.changes.created[len(state.changes.created) // 2 :]}
        looping = [name for name in self.workflow.steps if name in latest & self.workflow.graph.reachable_from(name)]
        step = self.workflow.steps[(looping or sorted(latest))[0]]
        message = Message("The loop through “%(step)s” can go round for ever without waiting.", step=step.name)
        return Flaw(Kind.LOOP_WITHOUT_WAIT, step.name, step.name, step.line, message, state, is_endless=True)

    def _leaves_other_branches(self, state: State, token: Token) -> Iterator[Flaw]:
        flows = flows_taken(state.case.workflow.steps[token.step], state.case.scope(token))
        for join, inside in self.blocks[token.step]:
            if any(flow.to in inside or flow.withdraw is not None for flow in flows):
                continue
            cohort = cohort_number(self.workflow, token, join)
            fired = any(
                event.type == "join.fired" and (event.data["step"], event.data["cohort"]) == (join, cohort)
                for event in state.changes.events
            )
            if fired or any(
                other.step in inside
                and cohort_number(self.workflow, other, join) == cohort
                and other.late_for.get(join) != cohort
                for other in state.case.branches()
            ):
                to, line = flows[0].to, flows[0].line
                message = Message(
                    "This flow leaves for “%(to)s” while the other branches go on, and they alone would fire the join "
                    "“%(join)s”. Add “withdraw: true”, or “withdraw: false” if that is meant.",
                    to=to,
                    join=join,
                )
                goes_back = join in self.workflow.graph.reachable_from(to)
                place = self.workflow.steps[token.step].flows.index(flows[0])
                yield Flaw(
                    Kind.LEAVES_OTHER_BRANCHES, (token.step, to), token.step, line, message, state, goes_back, place
                )

    def _missing_answers(self, state: State, token: Token) -> Iterator[Flaw]:
        for needed in self.needs[token.step]:
            if not any(each.path and each.path[0] in token.sees for each in needed):
                message = Message(
                    "“%(step)s” needs “%(source)s”, which may not have been answered yet.",
                    step=token.step,
                    source=needed[0].source,
                )
                yield Flaw(Kind.ANSWER_READ_EARLY, needed[0].line, token.step, needed[0].line, message, state)

    def _merges(self, state: State) -> Iterator[Flaw]:
        """Find the steps that two tokens of one cohort have entered, at the same time or one after the other."""
        meetings = set(state.parent.meetings if state.parent else ())
        created = {token.number for token in state.changes.created}
        for number, token in sorted(state.changes.tokens.items()):
            if token.step not in self.meeting_places or token.fan:
                continue
            split = self.workflow.graph.split_of(token.step)
            visit = token.step, max(token.lineage.get(split, 0) * (split != token.step), token.previous or 0)
            if token.state is TokenState.WITHDRAWN:
                meetings -= set() if number in created else {visit}
            elif number in created and visit in meetings:
                message = Message(
                    "Parallel branches meet at “%(step)s” without a join, so it runs once for each. "
                    "Add “join: all”, or “join: none” if that is meant.",
                    step=token.step,
                )
                loops = token.step in self.workflow.graph.reachable_from(token.step)
                line = self.workflow.steps[token.step].line
                yield Flaw(Kind.MEETING_WITHOUT_JOIN, token.step, token.step, line, message, state, loops)
            elif number in created:
                meetings.add(visit)
        state.meetings = frozenset(meetings)

    def multiplication(self, state: State) -> Flaw | None:
        """Detect an earlier state that has come back with one more token, so that the same moves would add another."""
        crowded = [kind for kind, count in state.token_counts.items() if count > 2]
        trail = state.trail if crowded else []
        for place, earlier in enumerate(trail[:-1]):
            grown = [kind for kind in crowded if 1 < earlier.token_counts[kind] < state.token_counts[kind]]
            if grown and earlier.token_counts < state.token_counts:
                assert isinstance(grown[0], tuple)
                step = self.workflow.steps[grown[0][0]]
                turn = {token.step for later in trail[place + 1 :] for token in later.changes.tokens.values()}
                flows = [flow for name in turn for flow in self.workflow.steps[name].flows if flow.to in turn]
                is_meant = step.merges_freely or any(flow.withdraw is False for flow in flows)
                message = Message(
                    "A loop multiplies tokens: each turn leaves one more on “%(step)s”. "
                    "Add “withdraw” to the flow that goes back, or “withdraw: false” if that is meant.",
                    step=step.name,
                )
                looping = sorted(name for name in turn if name in self.workflow.graph.reachable_from(name))
                reported = None if is_meant else message
                return Flaw(Kind.MULTIPLYING_LOOP, tuple(looping[:1]), step.name, step.line, reported, state, True)
        return None


def _dead_end(state: State, step: model.Step, token: Token) -> Flaw:
    outcome = state.decided.get((token.number, "outcome"))
    if outcome:
        kind = Kind.OUTCOME_WITHOUT_FLOW
        message = Message(
            "No flow of “%(step)s” is taken for the outcome “%(outcome)s”.", step=step.name, outcome=outcome
        )
    else:
        kind = Kind.DEAD_END
        message = Message(
            "It can happen that no flow of “%(step)s” is taken. Add one with “else: true”.", step=step.name
        )
    return Flaw(kind, (step.name, outcome), step.name, step.flows[0].line, message, state)


def _needs(step: model.Step, workflow: model.Workflow) -> list[list[Expression]]:
    """List groups of plain `step.field` references, of which one must exist for the step to do its work."""
    groups = [[] if step.allow_empty else [step.for_each], step.work.needs()]
    plain = (
        [each for each in group if isinstance(each, Expression) and each.path and each.path[0] in workflow.steps]
        for group in groups
    )
    return [found for found, group in zip(plain, groups, strict=True) if found and len(found) == len(group)]
