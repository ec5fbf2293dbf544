"""Says what a correction would change, and what was done on the strength of the former answers."""

from collections.abc import Collection, Iterator

from portal.analysis.diagram.captions import condition_caption
from portal.answers.showing import mark_changes, show_answers
from portal.engine.correction import routes_behind
from portal.engine.migration import Migrate, Renames, fields_by_path
from portal.engine.state import Phase, Token, TokenState
from portal.i18n import Message
from portal.services.casework.case_file import CaseFile
from portal.services.casework.consequences.played import Consequence, PlayedMove, run_on
from portal.services.casework.outdated_answers import differ_at, options_not_offered, outdated_computed_fields
from portal.services.tasks import steps_shown_by
from portal.workflow.model import Flow
from portal.workflow.reads import Path, overlap, paths_read
from portal.workflow.values import Answers

_VALUE_LENGTH = 80


def describe_corrections(move: PlayedMove) -> Iterator[Consequence]:
    for event in (each for each in move.changes.events if each.type == "answer.corrected"):
        author = move.before.tokens[event.data["token"]]
        old, new = (move.after.written[number].values for number in (event.data["replaces"], event.answer or 0))
        if not isinstance(old, dict):
            continue
        step, scope = move.file.step(author.step), move.file.scope(author)
        shown = (show_answers(step, values, move.language, scope=scope) for values in (new, old))
        for each in (each for each in mark_changes(*shown) if each.is_changed):
            if each.text:
                text = each.text if len(each.text) <= _VALUE_LENGTH else each.text[:_VALUE_LENGTH] + "…"
                yield move.say(Message("“%(label)s” would become “%(text)s”.", label=each.label, text=text), ())
            else:
                yield move.say(Message("“%(label)s” would change.", label=each.label), ())
        changed = [(author.step, name) for name in {*old, *new} if old.get(name) != new.get(name)]
        yield from _unasked_changes(move, author, old, new)
        yield from _work_already_done(move, author, changed)


def describe_recomputed(move: PlayedMove) -> Iterator[Consequence]:
    for event in (each for each in move.changes.events if each.type == "answer.recomputed"):
        author = move.before.tokens[event.data["token"]]
        old, new = (move.after.written[number].values for number in (event.data["replaces"], event.answer or 0))
        yield move.say(Message("“%(step)s” would be worked out again.", step=move.title(author.step)))
        yield from _work_already_done(move, author, [(author.step, key) for key in new if old.get(key) != new[key]])


def describe_signatures(move: PlayedMove) -> Iterator[Consequence]:
    if any(event.type == "signatures.voided" for event in move.changes.events):
        again = Message("The document would be made again. Any signature on it would be void, and asked for again.")
        yield move.say(again, is_warning=True)


def describe_other_routes(move: PlayedMove) -> Iterator[Consequence]:
    """Say where the case would have gone, had it had these answers or this version from the start."""
    renames = Renames(move.command.renames if isinstance(move.command, Migrate) else {})
    if not any(event.type in ("answer.corrected", "case.migrated") for event in move.changes.events):
        return
    was, now = (routes_behind(run_on(case), case.tokens.values()) for case in (move.before, move.after))
    for number in sorted(was.keys() & now.keys()):
        taken = {renames.of((flow.to,))[0]: flow for flow in was[number].flows}
        wanted = {flow.to: flow for flow in now[number].flows}
        source = was[number].visit.step
        ran = {token.step for token in move.before.tokens.values() if token.lineage.get(source) == number}
        for flow in (flow for name, flow in wanted.items() if name not in taken and name not in ran):
            yield _missed(move, flow)
        for name in (name for name in taken if name not in wanted and name in ran):
            if not isinstance(move.command, Migrate):
                needless = Message(
                    "With these answers, the case would not have gone to “%(step)s”. That is not undone.",
                    step=move.title(name),
                )
                yield move.say(needless, is_warning=True)


def decisions_on(file: CaseFile, author: Token, language: str) -> dict[int, str]:
    """Give by token the titles of the tasks that were answered by someone who was shown this token's answers."""
    shown = (token for token in _readers(file, author) if author.step in steps_shown_by(file.step(token.step)))
    return {token.number: file.title(token, language) for token in shown}


def _readers(file: CaseFile, author: Token) -> Iterator[Token]:
    """Yield the finished visits that could read what this token wrote."""
    for token in file.history.visits:
        seen = file.history.answers.get(token.sees.get(author.step, 0))
        is_done = token.state is TokenState.DONE and token.phase is Phase.LEAVE
        if is_done and seen and seen.token == (author.fan or author.number) != token.number:
            yield token


def _unasked_changes(move: PlayedMove, author: Token, old: Answers, new: Answers) -> Iterator[Consequence]:
    """Warn of what a correction changes only because the form is not the one that was answered."""
    step = move.file.step(author.step)
    for path, each in outdated_computed_fields(step, move.file.scope(author), old, move.language).items():
        if differ_at(path, old, new):
            repriced = Message(
                "“%(label)s” would be worked out anew: today, the same answers give another result.",
                label=move.label(each),
            )
            yield move.say(repriced, is_warning=True)
    for path, each in fields_by_path(step.fields.values(), ()).items():
        for option in options_not_offered(each, old, path):
            dropped = Message(
                "“%(label)s” would lose the answer “%(value)s”, which it no longer offers.",
                label=move.label(each),
                value=option,
            )
            yield move.say(dropped, is_warning=True)


def _work_already_done(move: PlayedMove, author: Token, changed: Collection[Path]) -> Iterator[Consequence]:
    redone = {each.data["step"] for each in move.changes.events if each.type == "answer.recomputed"}
    redone |= {token.step for token in move.changes.created}
    # An amount to pay is fixed when its step parks.
    billed = (each for each in move.before.tokens.values() if each.is_live and each.answer)
    readers = (*_readers(move.file, author), *(each for each in billed if move.file.step(each.step).work.formulas))
    for title, tokens in move.by_title(token for token in readers if token.step not in redone):
        step = move.file.step(tokens[0].step)
        if overlap(paths_read((step.task.assign if step.task else step.work, step.for_each)), changed):
            used = Message("“%(step)s” used the former answer, and would not run again.", step=title)
            yield move.say(used, is_warning=True)


def _missed(move: PlayedMove, flow: Flow) -> Consequence:
    why = f" ({condition_caption(move.after.workflow, flow.when, move.language)})" if flow.when else ""
    step = move.quote(move.title(flow.to)) + why
    if any(token.step == flow.to for token in move.changes.created):
        missed = Message("%(step)s would have run. It would start now, and the case would wait for it.", step=step)
    else:
        missed = Message("%(step)s would have run, but the case is past that point: it would not.", step=step)
    return move.say(missed, is_warning=True)
