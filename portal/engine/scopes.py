"""What a token's expressions can see: its own branch's answers, its item, and a few facts about the case."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date

from portal.engine.state import Answer, Case, Token
from portal.engine.table_copies import current_rows, kept_rows, listed_tables
from portal.workflow.evaluation import Meter, Scope
from portal.workflow.model import Workflow
from portal.workflow.tables import DeclaredTable, TableSource
from portal.workflow.values import Answers, Value


def scope_of(
    workflow: Workflow,
    case: Case,
    token: Token,
    answer: Callable[[int], Answer],
    today: date,
    meter: Meter | None = None,
    *,
    tables: TableSource | None = None,
) -> Scope:
    def rows(table: DeclaredTable) -> list[Value] | None:
        kept = kept_rows(case, table, answer)
        return current_rows(tables, table, case.language) if kept is None else kept

    def answers(step: str) -> Value:
        if step in token.sees:
            return answer(token.sees[step]).values
        if step == "case" and step not in workflow.steps:
            return case_facts(workflow, case, today)
        return listed_tables(workflow, rows) if step == "tables" and workflow.can_list_tables else None

    scope = Scope(today, answers, {}, workflow.option_label, meter, tables=tables)
    if not token.fan:
        return scope
    step = workflow.steps.get(token.step)  # an ended token's step may be gone from a later version
    return scope.with_item(step.for_each if step else None, token.item)


def with_tables(scope: Scope, workflow: Workflow, tables: TableSource, language: str) -> Scope:
    """Give the tables to a scope that has no case, such as a start form's."""
    listed = listed_tables(workflow, lambda table: current_rows(tables, table, language))
    return replace(scope.with_names({"tables": listed} if workflow.can_list_tables else {}), tables=tables)


def case_facts(workflow: Workflow, case: Case, today: date) -> Answers:
    """Give what expressions read as `case`."""
    return {
        "reference": case.reference,
        "applicant": case.applicant,
        "language": case.language,
        "team": case.team,
        "received": case.received,
        "clock": case.clock and case.clock.state.value,
        "due": case.clock and workflow.clock and case.clock.due_day(workflow.clock, today),
    }


def earlier_answers(token: Token, scope: Scope) -> Answers:
    """Give what this branch answered on its last visit to the step; for an item, what the same item answered."""
    earlier = scope.answers(token.step) if token.step in token.sees else None
    if isinstance(earlier, list):
        earlier = next((entry for entry in earlier if entry.get("item") == token.item), None)
    return {name: value for name, value in (earlier or {}).items() if name not in ("outcome", "item")}
