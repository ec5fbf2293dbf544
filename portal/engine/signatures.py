"""Signatures on a document: giving one, finding those that are missing, and asking again once it has changed.

A signature is kept in its task's answers, and names the answer that holds the document's words. Making the document
again gives another answer, so no earlier signature can count for it.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum

from portal.engine import joins, movement, people
from portal.engine.changes import AwaitedEffect
from portal.engine.run import Run
from portal.engine.shared import Shared
from portal.engine.state import Answer, Phase, Token
from portal.errors import Refusal, Stale
from portal.i18n import Message
from portal.workflow.authors import SIGNATURE
from portal.workflow.operations import ExpressionError
from portal.workflow.signing import SIGN, Signing, paths_quoted, signings_of
from portal.workflow.values import Answers, Value

CHANGED = Message("The document has changed since it was shown to you. Nothing was signed: read it again first.")
NO_FILE = "…"  # the digest in a trial, which draws no file


class Method(StrEnum):
    """How a signer confirmed."""

    CODE = "code"
    SESSION = "session"
    TRIAL = "trial"  # in a scenario, or in Try


@dataclass(frozen=True)
class Signature:
    document: int  # the answer that holds its words
    digest: str  # the file's SHA-256
    method: Method


@dataclass(frozen=True)
class SealDocument(AwaitedEffect):
    """Have a document sealed, after the commit."""

    signed: tuple[int, ...]  # the answers that hold its signatures

    def simulate(self, shared: Shared) -> Answers:
        return {"digest": NO_FILE}


def document_seen(token: Token, name: str) -> int:
    if name not in token.sees:
        raise ExpressionError(Message("The document of “%(name)s” has not been made.", name=name))
    return token.sees[name]


def with_signature(run: Run, token: Token, answers: Answers, signature: Signature | None) -> Answers:
    """Add its signature to the answers that sign a document. Without one, they are refused."""
    task = run.step(token).task
    if not task or not task.sign or answers.get("outcome") != SIGN:
        return answers
    if not signature:
        raise Refusal(Message("Only the signer can sign, on the task’s own page."))
    if signature.document != token.sees.get(task.sign):
        raise Stale(CHANGED)
    facts = {"document": signature.document, "digest": signature.digest, "method": signature.method.value}
    return {**answers, SIGNATURE: {**facts, "at": run.now.isoformat()}}


def record_signature(run: Run, token: Token, answers: Answers) -> None:
    task = run.step(token).task
    if task and task.sign and (given := answers.get(SIGNATURE)):
        run.record("document.signed", token, document=given["document"], sha256=given["digest"], how=given["method"])


def entries_of(answer: Answer) -> list[Answers]:
    """List what each person gave: a for_each has several."""
    return [entry or {} for entry in (answer.values if isinstance(answer.values, list) else [answer.values])]


def latest_answers(run: Run, signing: Signing) -> list[Answer]:
    """Give each signing task's last answer, on whatever branch: one that declined never reaches the seal."""
    latest = run.latest_answers()
    names = [name for name in signing.tasks if name in latest]
    # An answer keeps the name that its step had, and a migration may have changed that.
    stored = zip(names, run.answers([latest[name] for name in names]), strict=True)
    return sorted((replace(answer, step=name) for name, answer in stored), key=lambda answer: answer.token)


def is_signed(answer: Answer, document: int) -> bool:
    return all((entry.get(SIGNATURE) or {}).get("document") == document for entry in entries_of(answer))


def has_nobody_to_ask(run: Run, token: Token, step: str) -> bool:
    """Say whether the answers name no signer for a step any longer, as when a minor has come of age."""
    task = run.workflow.steps[step].task
    if not task or not task.assign.emails or run.workflow.steps[step].for_each:
        return False
    return people.addresses_of(run, token, task.assign) == ((), None)


def go_back_to(run: Run, step: str, branches: list[Token]) -> None:
    """Withdraw these branches, and go on as one from an earlier step, as a flow that leads back to it would."""
    source = joins.merged(branches)
    for token in branches:
        run.withdraw(token)
    # No other branch will come, so a join on that step has nothing to wait for.
    token = movement.visit(run, step, source)
    run.update(token, lineage={**token.lineage, step: token.number}, previous=source.lineage.get(step))
    run.queue(token, Phase.ENTER)


def make_again(run: Run, signing: Signing, document: int) -> None:
    readers = [token for token in run.branches() if token.sees.get(signing.document) == document and not token.fixes]
    go_back_to(run, signing.document, readers)


def follow_documents(run: Run) -> None:
    """Leave nobody signing a document that has been replaced, or that quotes an answer which has."""
    for signing in signings_of(run.workflow).values():
        name = signing.document
        if not (under_way := [token for token in _readers(run, signing) if token.step in signing.between]):
            continue
        newest = max(token.sees[name] for token in _readers(run, signing))
        outdated = [token for token in under_way if token.sees[name] != newest]
        for token in outdated:
            run.withdraw(token)
        if any(_quotes_other_answers(run, signing, token) for token in under_way if token not in outdated):
            make_again(run, signing, newest)
        elif not outdated:
            continue
        movement.settle(run)
    _record_voiding(run)


def _readers(run: Run, signing: Signing) -> Iterator[Token]:
    return (token for token in run.branches() if signing.document in token.sees and not token.fixes)


def _quotes_other_answers(run: Run, signing: Signing, token: Token) -> bool:
    maker = run[run.answer(token.sees[signing.document]).token]
    # A migration renames steps on live tokens only.
    renamed = {number: name for name, number in token.lineage.items()}
    read = {renamed.get(maker.lineage.get(step, 0), step): answer for step, answer in maker.sees.items()}
    for step, *field in paths_quoted(run.workflow, signing):
        if step in read and token.sees.get(step, read[step]) != read[step]:
            quoted, current = run.answers([read[step], token.sees[step]])
            if _part(quoted, field) != _part(current, field):
                return True
    return False


def _part(answer: Answer, field: list[str]) -> Value:
    return [entry.get(field[0]) for entry in entries_of(answer)] if field else answer.values


def _record_voiding(run: Run) -> None:
    for event in [each for each in run.events if each.type == "document.made"]:
        token = run[event.data["token"]]
        before = [number for number in token.lineage.values() if number != token.number]
        if (signing := signings_of(run.workflow).get(token.step)) and before:
            former = run[max(before)].sees.get(token.step)
            if former and not any(token.sees.get(seal, 0) > former for seal in signing.seals):
                run.record("signatures.voided", token, document=former)
