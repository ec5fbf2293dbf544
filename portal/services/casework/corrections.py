"""Binds a correction to the answers that its page showed, and merges it with those that have come since."""

from dataclasses import dataclass

from portal.engine.migration import Renames
from portal.engine.state import Token
from portal.errors import Stale
from portal.i18n import Message
from portal.services.casework.case_file import CaseFile
from portal.store.history import StoredEvent
from portal.workflow.values import Answers


@dataclass(frozen=True)
class Merge:
    """A correction merged with newer answers. Where both changed an answer, `merged` keeps what was typed."""

    merged: Answers
    stored: Answers
    theirs: list[str]  # the names of the answers that only the other changed
    conflicts: list[str]
    seen: int  # how long the trail was when it was made


class AnswersChanged(Stale):
    def __init__(self, merge: Merge) -> None:
        super().__init__(Message("Nothing was saved: these answers have changed since you opened this page."))
        self.merge = merge


def correctable(file: CaseFile) -> list[int]:
    """List the latest round of each form, unless it lapsed, was skipped or was erased."""
    answered = [token for token in file.history.visits if token.answer and token.step in file.workflow.steps]
    outdated = {token.previous for token in answered}
    return [
        token.number
        for token in answered
        if (token.fan or token.number) not in outdated
        and isinstance(values := file.history.answers[token.answer or 0].values, dict)
        and values.keys() & file.step(token.step).fields.keys()
    ]


def latest_round(file: CaseFile, number: int) -> Token | None:
    """Find what a correction of this token's answers is about today: the token, or a later round of its form."""
    if not (token := file.history.tokens.get(number)) or not token.answer:
        return None
    rounds = (file.history.tokens[each] for each in correctable(file) if each >= number)
    return next((each for each in rounds if (each.step, each.item) == (token.step, token.item)), None)


def answers_seen(file: CaseFile, number: int, seen: int) -> Answers:
    """Give a token's answers as they were when the trail had this length."""
    written = (event.details for event in file.history.events[:seen] if "answer" in event.details)
    numbers = [details["answer"] for details in written if details.get("token") == number]
    return dict(file.history.answers[numbers[-1]].values) if numbers else {}


def check_correction(file: CaseFile, token: Token, shown: Answers, typed: Answers) -> None:
    """Raise AnswersChanged if the token's answers are no longer those that were shown."""
    merge = _merge(file, token, shown, typed)
    if merge.theirs or merge.conflicts:
        raise AnswersChanged(merge)
    if all(typed.get(name) == merge.stored.get(name) for name in file.step(token.step).fields):
        raise NothingToCorrect


def merge_across_versions(file: CaseFile, token: Token, seen: int, shown: Answers, typed: Answers) -> Merge:
    """Merge a correction that was typed before a migration, under the names that its questions have since."""
    for event in migrations_since(file, seen):
        shown, typed = (Renames(event.details["renames"]).in_answer(each, (token.step,)) for each in (shown, typed))
    return _merge(file, token, shown, typed)


def migrations_since(file: CaseFile, seen: int) -> list[StoredEvent]:
    return [event for event in file.history.events[seen:] if event.type == "case.migrated"]


def _merge(file: CaseFile, token: Token, shown: Answers, typed: Answers) -> Merge:
    stored = file.history.answers[token.answer or 0].values
    changed = [name for name in file.step(token.step).fields if stored.get(name) != shown.get(name)]
    theirs = [name for name in changed if typed.get(name) == shown.get(name)]
    conflicts = [name for name in changed if name not in theirs and typed.get(name) != stored.get(name)]
    merged = typed | {name: stored.get(name) for name in theirs}
    return Merge(merged, stored, theirs, conflicts, file.case.event_count)


class NothingToCorrect(Exception):
    """The answers are already as typed, as after a double click."""
