"""Says what a move to another version would do to the answers."""

from collections.abc import Iterator

from portal.engine.migration import Migrate, Renames, fields_by_path
from portal.fields.base import Field
from portal.i18n import Message
from portal.services.casework.consequences.played import Consequence, PlayedMove, run_on
from portal.services.casework.outdated_answers import options_not_offered
from portal.workflow.menus import Surroundings
from portal.workflow.model import Workflow
from portal.workflow.reads import Path, paths_answered


def describe_migration(move: PlayedMove) -> Iterator[Consequence]:
    if not isinstance(command := move.command, Migrate):
        return
    run = run_on(move.before)
    for path, step in command.missing_answers(run).items():
        missing = Message(
            "“%(step)s” reads “%(read)s”, which this case was never asked for: it would count as not answered.",
            step=move.title(step.name),
            read=_label_of_path(move, command.target, path),
        )
        yield move.say(missing, is_warning=True)
    yield from _reworded(move, command)
    for old in command.renames:
        path = tuple(old.split("."))
        if len(path) > 1 and (new := Renames(command.renames).of(path))[-1] != path[-1]:
            was, now = _label_of_path(move, move.file.workflow, path), _label_of_path(move, command.target, new)
            yield move.say(Message("The answer to %(old)s would go to %(new)s.", old=was, new=now), ())
    if lost := move.list_names(_label_of_path(move, move.file.workflow, path) for path in command.lost_answers(run)):
        yield move.say(Message("The new version has no place for the answers to %(lost)s.", lost=lost))


def _label_of_path(move: PlayedMove, workflow: Workflow, path: Path) -> str:
    if not (step := workflow.steps.get(path[0])):
        return ".".join(path)
    return Surroundings(workflow, step, {}, move.language).label(".".join(path))


def _answered_fields(move: PlayedMove, command: Migrate) -> Iterator[tuple[Path, Field, Field]]:
    """Yield each question that was answered and that both versions have, as each describes it."""
    before, after = (
        {path: each for step in steps for path, each in fields_by_path(step.fields.values(), (step.name,)).items()}
        for steps in (move.file.workflow.steps.values(), command.target.steps.values())
    )
    answers = move.file.history.latest_answers.items()
    answered = {path for step, values in answers for path in paths_answered(values, (step,))}
    for path, old in before.items():
        if path in answered and (new := after.get(Renames(command.renames).of(path))):
            yield path, old, new


def _reworded(move: PlayedMove, command: Migrate) -> Iterator[Consequence]:
    """Warn of each yes, no or tick that would stand under other words, and of each chosen option that would go."""
    for path, old, new in _answered_fields(move, command):
        was, now = move.label(old), move.label(new)
        if old.kind.stores is bool and was != now:
            reworded = Message("The answer to “%(old)s” would stand under other words: “%(new)s”.", old=was, new=now)
            yield move.say(reworded, is_warning=True)
        for option in options_not_offered(new, move.file.history.latest_answers, path):
            gone = Message(
                "“%(label)s” would no longer offer “%(option)s”. The answer would stay, and read “%(value)s”.",
                label=was,
                option=old.options[option].render(move.language) if option in old.options else option,
                value=option,
            )
            yield move.say(gone, is_warning=True)
