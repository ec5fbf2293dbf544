"""Moves a running case's live tokens onto another version of its workflow."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from portal.engine import timers
from portal.engine.changes import Event
from portal.engine.commands import Command
from portal.engine.run import Run
from portal.engine.state import Phase, Token, TokenState
from portal.errors import Refusal
from portal.i18n import Message
from portal.workflow.model import Step, Workflow
from portal.workflow.names import no_step


@dataclass(frozen=True)
class Migrate(Command):
    """Tokens keep their numbers, people and generation, so that links already sent keep working."""

    target: Workflow
    version: int
    renames: Mapping[str, str] = field(default_factory=dict)

    def apply(self, run: Run) -> None:
        source = run.workflow
        for new in self.renames.values():
            if new not in self.target.steps:
                raise Refusal(no_step(new, self.target.steps))
        run.workflow = self.target
        run.events.append(Event("case.migrated", {"version": self.version, "renames": dict(self.renames)}))
        for token in run.live_tokens():
            before, after = source.steps[token.step], self._new_step(token)
            _check_fit(token, before, after)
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

    def _new_step(self, token: Token) -> Step:
        name = self.renames.get(token.step, token.step)
        if name not in self.target.steps:
            homeless = Message("The new version has no step “%(step)s”. Say which step takes its place.", step=name)
            raise Refusal(homeless)
        return self.target.steps[name]

    def _renamed(self, numbers: Mapping[str, int]) -> dict[str, int]:
        oldest_first = sorted(numbers.items(), key=lambda entry: entry[1])
        return {self.renames.get(step, step): number for step, number in oldest_first}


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
    """The new version's timeouts, counted from the first parking. One that has already fired does not fire again."""
    pending = {timer.timeout: timer for timer in token.timers}
    run.update(token, timers=tuple(timer for timer in token.timers if timer.timeout is None), due=None)
    for index, timeout in enumerate(run.step(token).timeouts):
        same_before = [old for old, earlier in enumerate(before.timeouts) if earlier == timeout]
        if not same_before:
            timers.arm(run, token, index)
        elif kept := pending.get(same_before[0]):
            run.update(token, timers=(*run[token.number].timers, replace(kept, timeout=index)))
    timers.set_due(run, token)
