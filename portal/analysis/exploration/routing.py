"""Which answers decide where tokens go, and a copy of the workflow that keeps nothing else."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from portal.fields.base import Field
from portal.steps.base import Work
from portal.steps.stand_ins import stand_in
from portal.workflow import model
from portal.workflow.expressions import Expression, children_of
from portal.workflow.graph import reachable

# A step and one of its fields. An empty field name stands for the step's answers as a whole.
Read = tuple[str, str]


def paths_in(tree: ast.AST, workflow: model.Workflow) -> tuple[set[Read], set[str], set[str]]:
    """Find the plain `step.field` reads, the steps used whole, and the parts taken of anything else."""
    direct, whole, parts = set(), set(), set()
    pending = [tree]
    while pending:
        match node := pending.pop():
            case ast.Attribute(value=ast.Name(id=step), attr=name) if step in workflow.steps or step == "case":
                direct.add((step, name))
                continue
            case ast.Attribute(attr=name) | ast.Subscript(slice=ast.Constant(value=str(name))):
                parts.add(name)
            case ast.Name(id=step) if step in workflow.steps or step == "case":
                whole.add(step)
        pending.extend(children_of(node))
    return direct, whole, parts


def reads_of(expression: Expression, workflow: model.Workflow) -> set[Read]:
    direct, whole, parts = paths_in(expression.tree, workflow)
    return direct | {(step, name) for step in whole for name in ("", *parts)}


def with_conditions(
    form: Iterable[Field], outer: tuple[Expression, ...] = ()
) -> Iterator[tuple[Field, tuple[Expression, ...]]]:
    """Yield each field that holds an answer, with its own `when` and those of the sections around it."""
    for field in form:
        conditions = (*outer, field.when) if field.when else outer
        if not field.kind.holds_answer:
            yield from with_conditions(field.fields, conditions)
        else:
            yield field, conditions


class Routing:
    def __init__(self, workflow: model.Workflow) -> None:
        self.workflow = workflow
        self.fields = {
            (name, field.name): (field, conditions)
            for name, step in workflow.steps.items()
            for field, conditions in with_conditions(step.task.form if step.task else ())
        }
        self.rules: dict[Read, list[Expression]] = defaultdict(list)
        # Answers under a rule that no sample could be expected to keep, such as "all these addresses differ".
        self.unchecked: set[Read] = set()
        for name, step in workflow.steps.items():
            for rule in step.task.rules if step.task else ():
                self._note_rule(name, rule.check)
        self._behind: dict[Read, set[Read]] = {}
        routes = [each for step in workflow.steps.values() for each in self.expressions(step)]
        self.needed = self.closure(routes)
        self.deciding = list(
            dict.fromkeys([*routes, *(each for read in sorted(self.needed) for each in self.definition(read))])
        )
        # The for_each steps whose items are told apart, by their value or by their place.
        self.ordered = {step for step, name in self.needed if name == "item"}
        for expression in self.deciding:
            if any(isinstance(node, ast.Subscript) for node in ast.walk(expression.tree)):
                self.ordered |= expression.names

    def _note_rule(self, step: str, rule: Expression) -> None:
        reads = reads_of(rule, self.workflow)
        kinds = [self.fields[read][0].kind for read in reads if read in self.fields]
        for read in sorted(read for read in reads if read[0] == step):
            if any(kind.has_rows or (kind.is_free_text and len(kinds) > 1) for kind in kinds):
                self.unchecked.add(read)
            else:
                self.rules[read].append(rule)

    @staticmethod
    def expressions(step: model.Step) -> list[Expression]:
        return [each for each in (step.for_each, step.until, *(flow.when for flow in step.flows)) if each]

    def definition(self, read: Read) -> list[Expression]:
        """List the expressions that compute an answer, or limit what it can be."""
        step = self.workflow.steps.get(read[0])
        if step and step.for_each and read[1] == "item":
            return [step.for_each]
        if step and (formulas := step.work.formulas):
            return [each for name, each in formulas.items() if read[1] in ("", name)]
        if read not in self.fields:
            return []
        field, conditions = self.fields[read]
        inner = [(field, conditions), *with_conditions(field.fields)]
        found = [each for one, whens in inner for each in (*whens, one.value, one.min, one.max, one.options_from)]
        found += [each for one, _ in inner for each in one.kind.conditions(one)]
        return [*filter(None, found), *self.rules.get(read, ())]

    def closure(self, expressions: Iterable[Expression]) -> set[Read]:
        """Find what these expressions read, and whatever those answers in turn depend on."""
        return reachable((read for each in expressions for read in reads_of(each, self.workflow)), self.behind)

    def behind(self, read: Read) -> set[Read]:
        if read not in self._behind:
            self._behind[read] = {other for each in self.definition(read) for other in reads_of(each, self.workflow)}
            if read in self.fields and isinstance(self.fields[read][0].required, tuple):
                self._behind[read].add((read[0], "outcome"))
        return self._behind[read]

    def skeleton(self, with_endings: bool = False) -> model.Workflow:
        """Strip texts, recipients and dates, which would make the engine ask for answers that change no route."""
        steps = {}
        for name, step in self.workflow.steps.items():
            ending = model.Ending(step.ending.result) if step.ending and with_endings else None
            steps[name] = replace(step, work=self._bare_work(step), status=None, ending=ending, timeouts=())
        if clock := self.workflow.clock:
            clock = replace(
                clock, stops_at=(*clock.stops_at, *(step.name for step in self.workflow.steps.values() if step.ending))
            )
        return replace(self.workflow, steps=steps, clock=clock, applicant=None, team=None)

    def _bare_work(self, step: model.Step) -> Work:
        return stand_in(step.work, lambda name: not self.needed.isdisjoint({(step.name, ""), (step.name, name)}))
