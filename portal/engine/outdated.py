"""Goes through a step again when the applicant has replaced an answer on which its result rested."""

from collections.abc import Collection, Mapping, Sequence

from portal.engine import for_each, joins, work
from portal.engine.run import Run
from portal.engine.state import Phase, Token, TokenState
from portal.workflow.authors import author_names
from portal.workflow.model import Step
from portal.workflow.operations import ExpressionError
from portal.workflow.reads import Path, overlap, paths_read, paths_shown_by


def changed_paths(run: Run, before: Mapping[str, int], after: Mapping[str, int]) -> set[Path]:
    """List the answers that differ between two states of what a branch sees."""
    changed: set[Path] = set()
    for name in (name for name in before if before[name] != after[name] and name in run.workflow.steps):
        old, new = (each.values for each in run.answers([before[name], after[name]]))
        fields = (old.keys() | new.keys()) - set(author_names(run.workflow.steps[name]))
        changed |= {(name, field) for field in fields if old.get(field) != new.get(field)}
    return changed


def visits_resting_on(run: Run, reader: Token, form: str, changed: Collection[Path]) -> list[Token]:
    """List a branch's visits since the form was sent whose result, whole or in part, rested on these answers."""
    since = reader.lineage.get(form, 0)
    later = {name: run[number] for name, number in reader.lineage.items() if number > since}
    return [
        visit
        for name, visit in later.items()
        if name in run.workflow.steps and visit.lineage.get(form, since) == since
        if visit.is_fan or (visit.answer if visit.is_live else name in reader.sees)
        if _rests_on(run, reader, run.workflow.steps[name], changed)
    ]


def _rests_on(run: Run, reader: Token, step: Step, changed: Collection[Path]) -> bool:
    if step.task:
        read = paths_read(step.work, step.for_each) | paths_read(step.for_each) | paths_shown_by(step)
        return not step.task.assign.is_applicant and step.name != run.workflow.start and overlap(read, changed)
    # What a step fixed when it parked, such as an amount to pay.
    formulas = step.work.formulas if step.work.parks and not step.for_each else {}
    if not overlap(paths_read(tuple(formulas.values())), changed):
        return False
    try:
        fixed = run.scope(reader).answers(step.name)
        return any(fixed.get(name) != value for name, value in work.evaluate_all(run, reader, formulas).items())
    except ExpressionError:
        return True


def is_behind_counting_join(run: Run, visits: Sequence[Token]) -> bool:
    """Say whether a join has since gone on with a number of arrivals, which one branch alone could not repeat."""
    counting = [step.name for step in run.workflow.joins if step.join and step.join.wait != "all"]
    return any(
        token.lineage.get(join, 0) > visit.number
        for visit in visits
        for token in _descendants(run, visit)
        for join in counting
    )


def _descendants(run: Run, visit: Token) -> list[Token]:
    return [token for token in run.branches() if visit.number in token.lineage.values()]


def answers_that_stand(run: Run, tokens: Sequence[Token], outdated: Sequence[Token]) -> dict[str, int]:
    """Merge what these branches see, without the decisions that are outdated, and with every payment."""
    numbers = {visit.number for visit in outdated}
    seen = joins.latest(token.sees for token in tokens)
    decisions = (name for name in seen if name in run.workflow.steps and run.workflow.steps[name].task)
    void = {name for name in decisions if run.answer(seen[name]).token in numbers}
    return _payments(run) | {name: number for name, number in seen.items() if name not in void}


def _payments(run: Run) -> dict[str, int]:
    """Give each payment step's latest answer. What was paid on a branch that has ended must not be asked again."""
    names = {step.name for step in run.workflow.steps.values() if step.work.payment_provider}
    return {name: number for name, number in run.latest_answers().items() if name in names} if names else {}


def go_back_to(run: Run, outdated: Sequence[Token]) -> None:
    """Withdraw what has followed from the earliest of these visits on each branch, and enter their steps again."""
    numbers = {visit.number for visit in outdated}
    earliest = [visit for visit in outdated if numbers.isdisjoint(set(visit.lineage.values()) - {visit.number})]
    for visit, following in [(visit, _descendants(run, visit)) for visit in earliest]:
        if visit.is_live and visit.phase is Phase.GATHER:
            _ask_items_again(run, visit)
            continue
        # A migration may have renamed its step, and those before it.
        lineage = {name: number for name, number in following[0].lineage.items() if number in visit.lineage.values()}
        step = next(name for name, number in lineage.items() if number == visit.number)
        sees = answers_that_stand(run, following, outdated)
        for token in following:
            run.withdraw(token)
        # A reviewer is shown what has changed since their last visit. For any other step it was never made.
        previous = visit.number if run.workflow.steps[step].task else None
        again = run.create(step, Phase.ENTER, previous=previous, sees=sees, late_for=visit.late_for)
        run.record("step.outdated", run.update(again, lineage={**lineage, step: again.number}))
        run.ready.append(again.number)


def _ask_items_again(run: Run, fan: Token) -> None:
    for item in (item for item in run.items(fan) if item.answer and item.state is not TokenState.WITHDRAWN):
        run.record("step.outdated", item)
        for_each.add_item(run, fan, item.item)
        run.withdraw(item)
        run.update(item, state=TokenState.WITHDRAWN)
        if item.is_live:  # halted, with its answer
            for_each.count_out(run, item)
