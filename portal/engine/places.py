"""Works out which places a case needs. The effects that it asks for take them, in the case's transaction."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace

from portal.engine.changes import AwaitedEffect, TransactionEffect
from portal.engine.run import Run
from portal.engine.scopes import earlier_answers
from portal.engine.shared import Place, Shared
from portal.engine.state import CaseState, Phase, Token, TokenState
from portal.fields.places import Claim, NoPlaceLeft, claims_in
from portal.workflow.model import Workflow
from portal.workflow.values import Answers, Value

HELD = "held"  # the outcome of a step that has waited for a place
Claims = Mapping[str, tuple[Claim, ...]]  # by question


@dataclass(frozen=True)
class Difference:
    """What turns the places that a case has into those that it asks for."""

    dropped: list[Place] = field(default_factory=list)
    moved: list[tuple[Place, str]] = field(default_factory=list)  # to another question
    added: list[tuple[str, Claim]] = field(default_factory=list)


@dataclass(frozen=True)
class ChangePlaces(TransactionEffect):
    """Changes a case's places, all or none. A subclass says how, and one handler does it."""

    def difference(self, places: list[Place]) -> Difference:
        """Compare with the case's places, which come with the held ones first, then in their lists' order."""
        raise NotImplementedError

    def simulate(self, shared: Shared) -> None:
        difference = self.difference(sorted(shared.places, key=lambda place: place.is_waiting))
        shared.give_back(difference.dropped)
        for place, path in difference.moved:
            if place in shared.places:
                shared.places[shared.places.index(place)] = replace(place, field=path)
        for path, claim in difference.added:
            left = shared.left.setdefault(claim.pool, len(difference.added) if shared.assumes_room else claim.capacity)
            if (left <= 0 and not claim.may_wait) or (claim.within and shared.left.get(claim.within) == 0):
                raise NoPlaceLeft(path, claim)
            shared.left[claim.pool] = max(0, left - 1)
            shared.places.append(Place(path, claim.pool, is_waiting=left <= 0))


@dataclass(frozen=True)
class TakePlaces(ChangePlaces):
    """Gives these questions exactly the places that they claim. What the case has already keeps its rank."""

    claims: Claims

    def difference(self, places: list[Place]) -> Difference:
        spare = [place for place in places if place.field in self.claims]
        unmet = [(path, claim) for path, claims in self.claims.items() for claim in claims]
        moved = []
        for from_any_question in (False, True):
            for path, claim in list(unmet):
                same = (each for each in spare if each.pool == claim.pool and (from_any_question or each.field == path))
                if place := next(same, None):
                    spare.remove(place)
                    unmet.remove((path, claim))
                    moved += [(place, path)] if from_any_question else []
        return Difference(spare, moved, unmet)


@dataclass(frozen=True)
class CorrectPlaces(TakePlaces):
    """Follows answers that staff changed. It retakes nothing that was given back, and demotes no holder to a list."""

    before: Claims

    def difference(self, places: list[Place]) -> Difference:
        claims = {}
        for path, asked in self.claims.items():
            own = [place for place in places if place.field == path]
            is_waiting = any(place.is_waiting for place in own)
            if own or not self.before.get(path):
                claims[path] = tuple(replace(claim, may_wait=claim.may_wait and is_waiting) for claim in asked)
        return TakePlaces(claims).difference(places)


@dataclass(frozen=True)
class AskAgain(TakePlaces):
    """Asks for the places that were given back since the form was sent, behind everyone who waits."""

    def difference(self, places: list[Place]) -> Difference:
        missing = (path for path in self.claims if all(place.field != path for place in places))
        return Difference(
            added=[(path, replace(each, may_wait=True)) for path in missing for each in self.claims[path]]
        )


@dataclass(frozen=True)
class RenamePlaces(ChangePlaces):
    """Follows a migration. A question that has no new name gives its places back."""

    names: Mapping[str, str]

    def difference(self, places: list[Place]) -> Difference:
        moved = [
            (each, self.names[each.field]) for each in places if self.names.get(each.field, each.field) != each.field
        ]
        return Difference([each for each in places if each.field not in self.names], moved)


@dataclass(frozen=True)
class LeaveLists(ChangePlaces):
    """Takes a case off the waiting lists of these questions."""

    fields: Collection[str]

    def difference(self, places: list[Place]) -> Difference:
        return Difference([each for each in places if each.field in self.fields and each.is_waiting])


@dataclass(frozen=True)
class AwaitPlaces(AwaitedEffect):
    """Finishes a token's step, unless the case is on a waiting list for one of these questions."""

    fields: Collection[str]

    def simulate(self, shared: Shared) -> Answers | None:
        return self.result(shared.places)

    def result(self, places: Iterable[Place]) -> Answers | None:
        return None if any(each.is_waiting and each.field in self.fields for each in places) else {"outcome": HELD}


def fields_under(workflow: Workflow, path: str) -> list[str]:
    """List the questions that take places, at or below a step, a group or a question."""
    return [each for each in workflow.place_fields if f"{each}.".startswith(f"{path}.")]


def claims_of(workflow: Workflow, path: str, values: Value) -> Claims:
    """Find what a step's answers claim for the questions at or below a path."""
    return {
        each: tuple(claims_in(values, each.split(".")[1:], workflow.place_fields[each]))
        for each in fields_under(workflow, path)
    }


def take(run: Run, token: Token) -> None:
    """Take the places that a form has just asked for. `token` is as it was before its answers."""
    if not fields_under(run.workflow, token.step):
        return
    claims = claims_of(run.workflow, token.step, _given(run, token))
    if token.fixes:
        # No flow is taken after a send-back, so no step would wait for a new place.
        replaced = run.answer(token.sees[token.step])
        follow_correction(run, claims_of(run.workflow, token.step, replaced.values), claims)
    else:
        run.transaction_effects.append(TakePlaces(claims))
        check_awaited(run)


def _given(run: Run, token: Token) -> Value:
    """Give a token's answers. For an item, give those of all the items, and last round's for those still open."""
    token = run[token.number]
    if not token.fan:
        return run.answer(token.answer).values if token.answer else None
    items = [item for item in run.items(run[token.fan]) if item.state is not TokenState.WITHDRAWN]
    answered = run.answers([item.answer for item in items if item.answer])
    still_open = [earlier_answers(item, run.scope(item)) for item in items if not item.answer]
    return [*(answer.values for answer in answered), *still_open]


def claims_by(run: Run, author: Token) -> Claims:
    """Find what a token's answers claim, unless a later round has replaced them or the case was stopped."""
    if not run.workflow.place_fields or run.case.state in (CaseState.CANCELLED, CaseState.FAILED):
        return {}
    visit = run[author.fan or author.number]
    # A migration may have renamed its step.
    step = next((name for name, number in run.latest_answers().items() if number == visit.answer), None)
    if visit.is_live:
        step = visit.step
    return claims_of(run.workflow, step, _given(run, author)) if step else {}


def follow_correction(run: Run, before: Claims, after: Claims) -> None:
    def pools(claims: Iterable[Claim]) -> list[str]:
        return sorted(claim.pool for claim in claims)

    if changed := {path: claims for path, claims in after.items() if pools(claims) != pools(before.get(path, ()))}:
        run.transaction_effects.append(CorrectPlaces(changed, before))
        check_awaited(run)


def all_claims(run: Run) -> Claims:
    """Find what the case's latest answers claim."""
    claims: dict[str, tuple[Claim, ...]] = {}
    for step, number in run.latest_answers().items() if run.workflow.place_fields else ():
        claims |= claims_of(run.workflow, step, run.answer(number).values)
    return claims


def follow_migration(run: Run, source: Workflow, before: Claims, rename: Callable[[str], str]) -> None:
    """Carry the places over to the new version's questions, and take those that only it asks for."""
    if source.place_fields:
        names = {path: rename(path) for path in source.place_fields if rename(path) in run.workflow.place_fields}
        run.transaction_effects.append(RenamePlaces(names))
    if run.case.state is CaseState.RUNNING:
        follow_correction(run, {rename(path): claims for path, claims in before.items()}, all_claims(run))
        check_awaited(run)


def check_awaited(run: Run) -> None:
    """Ask again, for each token that is parked until the case has a place."""
    for token in run.live_tokens() if run.workflow.place_fields else ():
        is_parked = token.phase is Phase.WORK and token.state is TokenState.PARKED
        if is_parked and (path := run.step(token).work.awaited_place):
            run.transaction_effects.append(AwaitPlaces(token.number, fields_under(run.workflow, path)))


def give_back(run: Run, fields: Iterable[str]) -> None:
    if none := dict.fromkeys(fields, ()):
        run.transaction_effects.append(TakePlaces(none))


def stop_waiting(run: Run) -> None:
    """Take a case that completes off the lists for which a step would have waited. It could no longer use the place."""
    if run.workflow.place_fields:
        paths = filter(None, (step.work.awaited_place for step in run.workflow.steps.values()))
        if fields := {each for path in paths for each in fields_under(run.workflow, path)}:
            run.transaction_effects.append(LeaveLists(fields))
