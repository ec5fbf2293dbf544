"""Moves a running case's live tokens, and the answers that they read, onto another version of its workflow."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache

from portal.engine import clock, going_on, places, teams, timers
from portal.engine.changes import Event
from portal.engine.commands import Command
from portal.engine.correction import replace_answer
from portal.engine.run import Run
from portal.engine.state import Phase, Token, TokenState
from portal.errors import Refusal
from portal.fields.base import Field, answer_fields
from portal.i18n import Message
from portal.workflow.model import Step, Workflow
from portal.workflow.names import no_field, no_step
from portal.workflow.operations import ExpressionError
from portal.workflow.reads import Path, paths_answered, paths_read_by
from portal.workflow.values import RowCopy, Value

LEFT_BEHIND = "-"  # in place of a new name: nothing takes the place of this step or field
GO_ON = "+"  # before a step's name: a case on the deleted step drops its work there, and goes on to this one


def _is_left_behind(new: str) -> bool:
    return new == LEFT_BEHIND or new.startswith(GO_ON)


@dataclass(frozen=True)
class Renames:
    """What takes the place of steps and fields: `step=new`, and `step.field=new` or `step.field=step.new`."""

    written: Mapping[str, str]

    def of(self, path: Path) -> Path:
        return tuple(self._last_name(path[:length]) for length in range(1, len(path) + 1))

    def of_step(self, step: str) -> str:
        return self._last_name((step,))

    def _last_name(self, path: Path) -> str:
        new = self.written.get(".".join(path), LEFT_BEHIND)
        return path[-1] if _is_left_behind(new) else new.rpartition(".")[2] if len(path) > 1 else new

    def in_answer(self, value: Value, path: Path) -> Value:
        if isinstance(value, list):
            return [self.in_answer(entry, path) for entry in value]
        if not isinstance(value, dict) or isinstance(value, RowCopy):
            return value
        names = {name: self._last_name((*path, name)) for name in value}
        # A renamed answer wins over one that already had the name.
        in_order = sorted(value, key=lambda name: names[name] != name)
        return {names[name]: self.in_answer(value[name], (*path, name)) for name in in_order}

    def check(self, target: Workflow) -> None:
        """Refuse a new name that the target does not have, or that two fields would share."""
        taken = set()
        for old, new in self.written.items():
            path = tuple(old.split("."))
            if _is_left_behind(new):
                continue
            *owner, name = renamed = self.of(path)
            if renamed[0] not in target.steps:
                raise Refusal(no_step(renamed[0], target.steps))
            if owner and new.split(".")[:-1] not in ([], owner, list(path[:-1])):
                raise Refusal(Message("“%(old)s” can only become another question of the same form.", old=old))
            if owner and renamed not in paths_of(target):
                known = [each[-1] for each in paths_of(target) if each[:-1] == renamed[:-1]]
                raise Refusal(no_field(".".join(owner), name, sorted(known)))
            if owner and renamed in taken:
                raise Refusal(Message("Two answers cannot both become “%(new)s”.", new=".".join(renamed)))
            taken.add(renamed)


@dataclass(frozen=True)
class Migrate(Command):
    """Tokens keep their numbers, people and generation, so that links already sent keep working."""

    target: Workflow
    version: int
    renames: Mapping[str, str] = field(default_factory=dict)

    def apply(self, run: Run) -> None:
        source, renames = run.workflow, Renames(self.renames)
        renames.check(self.target)
        onward = {token.number: to for token in run.branches() if (to := self._onward(source, token))}
        for token in run.live_tokens():
            if (token.fan or token.number) not in onward:
                _check_fit(token, source.steps[token.step], self._new_step(token))
        self._refuse_lost_answers(run)
        claimed = places.all_claims(run)
        run.events.append(Event("case.migrated", {"version": self.version, "renames": dict(self.renames)}))
        for step, number in _answers_in_use(run):
            answer = run.answer(number)
            if (values := renames.in_answer(answer.values, (step,))) != answer.values:
                replace_answer(run, run[answer.token], values, "answer.migrated")
        for number in onward:
            run.withdraw(run[number])
        run.workflow = self.target
        for token in run.live_tokens():
            before, after = source.steps[token.step], self._new_step(token)
            moved = run.update(
                token,
                step=after.name,
                lineage=self._renamed(token.lineage),
                sees=self._renamed(token.sees),
                late_for=self._renamed(token.late_for),
            )
            if token.phase is Phase.WORK and token.state is not TokenState.ERROR and before.timeouts != after.timeouts:
                _rearm(run, moved, before)
            elif token.phase is Phase.JOIN and before.join != after.join:
                run.update(moved, timers=())
        for number, to in onward.items():
            left = run[number]
            known = {name: self._renamed(getattr(left, name)) for name in ("lineage", "sees", "late_for")}
            going_on.go_on(run, source, left.but(**known), to)
        run.case = replace(run.case, received=run.case.received or run.calendar.today(run[1].created_at))
        clock.recount(run)
        with suppress(ExpressionError):
            teams.follow_latest_answers(run)
        places.follow_migration(run, source, claimed, lambda path: ".".join(renames.of(tuple(path.split(".")))))

    def _refuse_lost_answers(self, run: Run) -> None:
        """Refuse to go on where an answer that has no place may be the one that a coming step reads by a new name."""
        missing = self.missing_answers(run)
        if missing and (lost := self.lost_answers(run)):
            path, step = next(iter(missing.items()))
            raise Refusal(
                Message(
                    "In the new version, “%(step)s” reads “%(read)s”, which this case does not have, "
                    "and its answers to %(lost)s have no place. Say what takes their place, if anything.",
                    step=step.name,
                    read=".".join(path),
                    lost=", ".join(".".join(each) for each in lost),
                )
            )

    def lost_answers(self, run: Run) -> list[Path]:
        """List the case's answers that have no place in the target, and of which the renames say nothing."""
        held = {path for step, values in _values_in_use(run) for path in paths_answered(values, (step,))}
        return lost_paths(held & paths_of(run.workflow), self.target, self.renames)

    def missing_answers(self, run: Run) -> dict[Path, Step]:
        """Find the answers that are new in the target, and that a coming step would read without their being asked."""
        renames, graph = Renames(self.renames), self.target.graph
        known = {renames.of(path) for path in paths_of(run.workflow)}
        known |= {renames.of(path) for step, values in _values_in_use(run) for path in paths_answered(values, (step,))}
        phases = {
            self._onward(run.workflow, token) or self._new_step(token).name: token.phase for token in run.branches()
        }
        ahead = {name for name, phase in phases.items() if phase is not Phase.LEAVE}
        for name in phases:
            ahead |= graph.ahead_of(name)
        missing: dict[Path, Step] = {}
        for step in self.target.steps.values():
            for path in sorted(paths_read_by(step)):
                parts = (path[:length] for length in range(1, len(path) + 1))
                is_new = any(part in paths_of(self.target) and part not in known for part in parts)
                if is_new and path[0] not in ahead and step.name in graph.reachable_avoiding(phases, {path[0]}):
                    missing.setdefault(path, step)
        return missing

    def _onward(self, source: Workflow, token: Token) -> str | None:
        """Give the step to which a branch goes on, if its own is deleted and the renames say so."""
        said = self.renames.get(token.step, "")
        if not said.startswith(GO_ON) or token.step in self.target.steps or token.phase is Phase.JOIN:
            return None
        if (to := said[1:]) not in going_on.next_steps(source, self.target, token.step, Renames(self.renames).of_step):
            raise Refusal(Message("“%(to)s” does not come right after “%(step)s”.", to=to, step=token.step))
        return to

    def _new_step(self, token: Token) -> Step:
        name = Renames(self.renames).of_step(token.step)
        if name not in self.target.steps:
            missing = Message("The new version has no step “%(step)s”. Say which step takes its place.", step=name)
            raise Refusal(missing)
        return self.target.steps[name]

    def _renamed(self, numbers: Mapping[str, int]) -> dict[str, int]:
        oldest_first = sorted(numbers.items(), key=lambda entry: entry[1])
        return {Renames(self.renames).of_step(step): number for step, number in oldest_first}


@lru_cache(maxsize=32)
def paths_of(workflow: Workflow) -> frozenset[Path]:
    """List what a workflow asks for, and what it reads of the steps that have no form."""
    steps = workflow.steps
    asked = {path for step in steps.values() for path in fields_by_path(step.fields.values(), (step.name,))}
    read = {path for step in steps.values() for path in paths_read_by(step) if path[0] in steps}
    return frozenset({*((name,) for name in steps), *asked, *(path for path in read if not steps[path[0]].task)})


def fields_by_path(fields: Iterable[Field], owner: Path) -> dict[Path, Field]:
    found: dict[Path, Field] = {}
    for each in answer_fields(fields):
        found |= {(*owner, each.name): each, **fields_by_path(each.fields, (*owner, each.name))}
    return found


def lost_paths(paths: Iterable[Path], target: Workflow, renames: Mapping[str, str]) -> list[Path]:
    """Keep the paths that have no place in the target, without the parts of those that are themselves lost."""
    kept, renamed = paths_of(target), Renames(renames).of
    return [
        path
        for path in sorted(paths)
        if renamed(path) not in kept and (len(path) == 1 or renamed(path[:-1]) in kept)
        if not _is_left_behind(renames.get(".".join(path), ""))
    ]


def _answers_in_use(run: Run) -> list[tuple[str, int]]:
    """List by step the answers that live branches read, with those of the items of each for_each."""
    seen = {(step, number) for token in run.branches() for step, number in token.sees.items()}
    authors = {(step, run.answer(number).token) for step, number in seen}
    authors |= {(token.step, token.number) for token in run.branches()}
    items = ((step, item) for step, number in authors if run[number].is_fan for item in run.items(run[number]))
    return sorted(seen | {(step, item.answer) for step, item in items if item.answer}, key=lambda entry: entry[1])


def _values_in_use(run: Run) -> Iterator[tuple[str, Value]]:
    return ((step, run.answer(number).values) for step, number in _answers_in_use(run))


def _check_fit(token: Token, before: Step, after: Step) -> None:
    if token.phase is Phase.JOIN:
        fits = after.join is not None
    elif token.phase in (Phase.ENTER, Phase.LEAVE) and not token.fan:
        fits = True
    else:
        fits = type(before.work) is type(after.work) and bool(before.for_each) == bool(after.for_each)
    if not fits:
        unlike = Message("“%(new)s” is not the same kind of step as “%(old)s”.", new=after.name, old=before.name)
        raise Refusal(unlike)


def _rearm(run: Run, token: Token, before: Step) -> None:
    """Set the new version's timeouts, counted from the first parking. One that has fired does not fire again."""
    pending = {timer.timeout: timer for timer in token.timers}
    run.update(token, timers=tuple(timer for timer in token.timers if timer.timeout is None), due=None)
    for index, timeout in enumerate(run.step(token).timeouts):
        same_before = [old for old, earlier in enumerate(before.timeouts) if earlier == timeout]
        if not same_before:
            timers.arm(run, token, index)
        elif kept := pending.get(same_before[0]):
            run.update(token, timers=(*run[token.number].timers, replace(kept, timeout=index)))
    timers.set_due(run, token)
