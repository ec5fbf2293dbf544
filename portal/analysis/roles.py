"""What can be known, before any case exists, of the roles and teams that a workflow names."""

import ast
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice, product

from portal.analysis.findings import Finding, Kind
from portal.fields.base import Field, answer_fields
from portal.fields.rows import table_of
from portal.i18n import Message
from portal.workflow import model
from portal.workflow.expressions import Expression
from portal.workflow.names import parts_in
from portal.workflow.reads import Path, paths_read
from portal.workflow.roles import RoleText

MOST_OFFERED = 200
# From a table's name and a column's, the values in that column.
ColumnReader = Callable[[str, str], list[str]]


def roles_written_in(workflow: model.Workflow) -> set[RoleText]:
    return set(parts_in((workflow.team, workflow.steps), RoleText))


def possible_roles(role: RoleText, workflow: model.Workflow, read_column: ColumnReader) -> list[str]:
    """List the names that a role can take, if each part that is filled in is an option or a table's cell."""
    choices = [[part] if isinstance(part, str) else _values(part, workflow, read_column) for part in role.parts]
    return ["".join(parts) for parts in islice(product(*choices), MOST_OFFERED)]


def _values(expression: Expression, workflow: model.Workflow, read_column: ColumnReader) -> list[str]:
    path, team = expression.origin, workflow.team
    if path == ("case", "team") and team and all(each.origin != path for each in team.expressions):
        return possible_roles(team, workflow, read_column)
    if len(path) < 2 or not (step := workflow.steps.get(path[0])):
        return []
    if len(path) == 3 and (field := step.fields.get(path[1])) and field.kind.reads_table:
        return read_column(table_of(field).name, path[2])
    return list(step.work.options_of(".".join(path[1:])))


def typed_roles(workflow: model.Workflow) -> Iterator[Finding]:
    """Find the roles and the team whose name holds what someone types, and so could be made another's."""
    for step in (None, *workflow.steps.values()):
        for role in parts_in(step or workflow.team, RoleText):
            for expression in role.expressions:
                if path := next(_typed_answers(expression, workflow, step, set()), None):
                    message = Message(
                        "Whoever types “%(path)s” chooses the role “%(role)s”, and could name one that you did not "
                        "mean. Take it from a list of options.",
                        path=".".join(path),
                        role=role.written,
                    )
                    yield Finding(Kind.TYPED_ROLE, expression.line, message, step.name if step else None)


def _typed_answers(
    expression: Expression, workflow: model.Workflow, owner: model.Step | None, seen: set[Path]
) -> Iterator[Path]:
    """Yield the typed answers that can end up in an expression's value, through any computed ones."""
    for node in _results(expression.tree):
        for path in sorted(paths_read(replace(expression, tree=node), owner.for_each if owner else None) - seen):
            seen.add(path)
            if len(path) < 2 or not (step := workflow.steps.get(path[0])):
                continue
            field = _field_at(step, path[1:])
            if formula := (field.value if field else step.work.formulas.get(path[1])):
                yield from _typed_answers(formula, workflow, step, seen)
            elif field and not _is_chosen(field):
                yield path


def _is_chosen(field: Field) -> bool:
    return bool(field.options or field.options_from or field.kind.reads_table or field.kind.stores is bool)


def _results(node: ast.expr) -> Iterator[ast.expr]:
    """Yield the parts that can be an expression's value. A condition only chooses between them."""
    if isinstance(node, ast.IfExp):
        yield from (*_results(node.body), *_results(node.orelse))
    else:
        yield node


def _field_at(step: model.Step, names: Path) -> Field | None:
    field = step.fields.get(names[0])
    for name in names[1:]:
        field = next((each for each in answer_fields(field.fields) if each.name == name), field) if field else None
    return field
