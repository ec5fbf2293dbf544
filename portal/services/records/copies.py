"""Follows some answers of a case into what its steps made of them.

No text is searched for a person's words, which another may have written too. Each step that saw the answers is entered
again, with and without them, and what differs is masked in what that step stored.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from datetime import datetime

from portal.caching import cached_property
from portal.engine.changes import Changes, StartChild
from portal.engine.masking import ERASED, carry_masks, mask
from portal.engine.replay import ran_at, replay
from portal.engine.state import Answer, Token
from portal.services.effects import mailings_for
from portal.services.sites import site_by_id
from portal.services.workflows import version_by_id, versions_of
from portal.store.history import History, StoredEvent
from portal.store.outbox import Job
from portal.workflow.authors import BY
from portal.workflow.model import Workflow
from portal.workflow.values import Answers, Value

_DECISION = ("item", "outcome")


@dataclass(frozen=True)
class _Made:
    """What entering a step makes."""

    answer: Value = None
    items: Value = None
    personal: Value = None  # by type of event
    letters: Value = None  # by kind
    arguments: Value = None  # what it gives a child case

    @classmethod
    def of(cls, changes: Changes, tokens: dict[int, Token]) -> "_Made":
        return cls(
            next((answer.values for answer in changes.answers), None),
            [token.item for token in changes.created],
            {event.type: event.personal for event in changes.events},
            {each.letter.kind: each.letter.payload for each in mailings_for(changes, tokens | changes.tokens, 0)},
            next((each.answers for each in changes.effects if isinstance(each, StartChild)), None),
        )


class Copies:
    """Follows the `written` answers through the steps of a case, in the order in which they ran."""

    def __init__(
        self,
        past: History,
        written: set[int],
        wanted: Collection[int | None],
        signed: Collection[int] = (),
        spared: Collection[str] | None = None,
    ) -> None:
        """Of the `signed` answers, only the name of whoever gave them is followed.

        With `spared`, the first step's answers came from a parent case's, and all but those of these names count too.
        """
        first = (each for each in past.answers.values() if each.token == min(past.tokens))
        self._kept = {each.number: (*_DECISION, *spared) for each in first if spared is not None}
        self.past, self.written, self.signed = past, written | self._kept.keys(), set(signed)
        self.items: dict[int, Value] = {}  # by token, where a for_each went over their words
        self.readers: set[int] = set()
        self._made: dict[int, tuple[_Made, _Made]] = {}
        self._masked = dict(past.answers)
        self._touched: set[int] = set()
        self._fans, self._by_token = defaultdict[int, list[Token]](list), defaultdict[int, list[Answer]](list)
        for token in past.tokens.values():
            self._fans[token.fan or 0].append(token)
        for answer in past.answers.values():
            self._by_token[answer.token].append(answer)
        self._is_whole = self.written == past.answers.keys()
        for each in self._in_order():
            if isinstance(each, Answer):
                self._follow_answer(each)
            elif each.number in wanted:
                self._follow_token(each)

    def _in_order(self) -> Iterator[Token | Answer]:
        """Yield tokens and answers in the order in which they ran. A token that waited may see later answers."""
        places: list[tuple[int, int, Token | Answer]] = [(each.number, 0, each) for each in self.past.answers.values()]
        for token in self.past.tokens.values():
            first = self.past.first_answers.get(token.number)
            last_seen = max([token.number, *(seen for seen in token.sees.values() if not first or seen < first)])
            places.append((last_seen, token.number, token))
        return (each for *_, each in sorted(places, key=lambda place: place[:2]))

    def _follow_token(self, token: Token) -> None:
        if token.answer and not (token.parked_at or token.fan or token.is_fan):
            # Its own answer has taken the place of the one that it read, from its step's previous visit.
            earlier = self.past.tokens[token.previous].answer if token.previous else None
            token = token.but(sees={**token.sees, token.step: earlier or token.answer})
        own = {answer.number for answer in self._by_token[token.number]}
        seen = {*token.sees.values(), *own}
        if not (seen & self._touched or seen & (self.written | self.signed) or token.number in self.items):
            return
        self.readers.add(token.number)
        if not (workflow := self._workflow_at(token)) or token.step not in workflow.steps:
            return
        # The case's last status is worked out after its step's answer.
        for number in own & (self.written | self.signed):
            self._follow_answer(self.past.answers[number])
        past, case = self.past, self.past.case
        calendar, tokens = site_by_id(case.tenant_id).calendar, past.tokens
        plain, masked = (
            _Made.of(replay(workflow, case.for_engine(), each, calendar, tokens, past.answers, answers), tokens)
            for each, answers in (
                (token, past.answers),
                (token.but(item=self.items.get(token.number, token.item)), self._masked),
            )
        )
        self._made[token.number] = plain, masked
        for item, before, after in zip(self._fans[token.number], plain.items, masked.items, strict=False):
            if item.item == before != after:
                self.items[item.number] = after

    def _workflow_at(self, token: Token) -> Workflow | None:
        """Give the version that the case was on when the token's step ran."""
        case, version = self.past.case, version_by_id(self.past.case.version_id)
        if moves := self._migrations:
            moment, versions = ran_at(token), versions_of(case.workflow_id)
            at_start = [each.number for each in versions if each.published_at <= case.created_at]
            earlier = [event.details["version"] for event in moves if event.at <= moment]
            version = versions[[1, *at_start, *earlier][-1] - 1]
        return None if version.problem and self._is_whole else version.workflow

    @cached_property
    def _migrations(self) -> list[StoredEvent]:
        return [event for event in self.past.events if event.type == "case.migrated"]

    def _follow_answer(self, answer: Answer) -> None:
        values = answer.values
        if isinstance(values, list):
            values = [self._masked_entry(entry, source) for entry, source in self._sources(answer)]
        elif answer.number in self.written:
            values = _mask_answers(values, self._kept.get(answer.number, _DECISION))
        elif answer.number in self.signed:
            values = {**values, BY: mask(values[BY])}
        elif values and (made := self._made.get(answer.token)) and made[0].answer:
            values = carry_masks(values, made[0].answer, made[1].answer)
        if answer.token in self.items and values:
            values = {**values, "item": self.items[answer.token]}
        if values != answer.values:
            self._masked[answer.number] = replace(answer, values=values)
            self._touched.add(answer.number)

    def _sources(self, gathered: Answer) -> Iterator[tuple[Answers, Answer | None]]:
        """Pair each entry of a for_each's list with the answer of the item that gave it. Both are in item order."""
        rest = [self._by_token[item.number] for item in self._fans[gathered.token] if item.answer]
        for entry in gathered.values:
            same = (answer for answers in rest for answer in answers if answer.values == entry)
            alike = (answers[-1] for answers in rest if answers[-1].values.get("item") == entry.get("item"))
            if source := next(same, None) or next(alike, None):
                rest.remove(self._by_token[source.token])
            yield entry, source

    def _masked_entry(self, entry: Answers, source: Answer | None) -> Value:
        if source and source.values == entry:
            return self._masked[source.number].values
        return _mask_answers(entry) if source and source.number in self.written else entry

    def answers_left(self) -> dict[int, Value]:
        def left(values: Answers, source: Answer | None) -> Answers:
            if not source or source.number not in self.written:
                return values
            return {name: value for name, value in values.items() if name in self._kept.get(source.number, _DECISION)}

        return {
            number: [left(entry, source) for entry, (_, source) in zip(values, self._sources(answer), strict=True)]
            if isinstance(values := self._masked[number].values, list)
            else left(values, answer)
            for number, answer in self.past.answers.items()
        }

    def spared_in_child(self, token: int) -> set[str] | None:
        """Name what a token gave its child case that owes nothing to the answers. None if that is all of it."""
        if token not in self.readers:
            return None
        plain, masked = (each.arguments for each in self._made.get(token, _NOTHING))
        if plain is None:
            return set()  # Its step cannot be entered again.
        return None if plain == masked else {name for name in plain if plain[name] == (masked or {}).get(name)}

    def of_event(self, event: StoredEvent) -> Answers:
        """Give the personal parts of an event that quote the answers, masked."""
        # A status does not name its token.
        numbers = [event.details["token"]] if "token" in event.details else self._made_at.get(event.at, [])
        made = [[each.personal.get(event.type, {}) for each in self._made[n]] for n in numbers if n in self._made]
        if not (pairs := [(plain, masked) for plain, masked in made if plain]):
            return {}
        stored = {name: event.details[name] for plain, _ in pairs for name in plain if name in event.details}
        plain, masked = next((pair for pair in pairs if pair[0] == stored), pairs[-1])
        return {name: carry_masks(stored[name], plain.get(name), masked.get(name)) for name in stored}

    @cached_property
    def _made_at(self) -> dict[datetime | None, list[int]]:
        found = defaultdict(list)
        for token in self.past.tokens.values():
            for moment in {token.created_at, token.parked_at, token.ended_at}:
                found[moment].append(token.number)
        return found

    def of_letter(self, job: Job, kind: str, name: str, stored: dict[str, str] | None) -> Value:
        """Give a text of a mail, masked. All of it is, if its step saw the answers and cannot be entered again."""
        if not stored or job.token not in self.readers:
            return stored
        plain, masked = (each.letters.get(kind, {}).get(name) for each in self._made.get(job.token, _NOTHING))
        return carry_masks(stored, plain, masked) if plain else dict.fromkeys(stored, ERASED)


_NOTHING = (_Made(letters={}), _Made(letters={}))


def _mask_answers(values: Answers, kept: Collection[str] = _DECISION) -> Answers:
    return {name: value if name in kept else mask(value) for name, value in values.items()}
