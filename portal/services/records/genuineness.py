"""Confirms that a document is genuine to whoever holds its code, and tells of the case only what puts it in doubt."""

import hashlib
import re
import secrets
from dataclasses import dataclass
from datetime import datetime

from portal.engine.state import CaseState, IncidentKind, Token
from portal.errors import NotFound
from portal.i18n import Message
from portal.services.sites import Site
from portal.services.workflows import workflow_of
from portal.store import cases
from portal.store import documents as store
from portal.store.database import atomically
from portal.store.history import History, StoredEvent, history
from portal.store.records import StoredCase
from portal.workflow.model import Result
from portal.workflow.signing import signings_of
from portal.workflow.text import Text

# With no sign that a person who types the code could take for another. Twenty of them make 99 bits.
_SIGNS = "23456789abcdefghjkmnpqrstuvwxyz"
_LENGTH = 20


@dataclass(frozen=True)
class Confirmation:
    title: Text | None  # None if it quotes the case
    issued_at: datetime
    replaced_at: datetime | None
    cancelled_at: datetime | None
    digest: str | None  # of the file, while it is kept
    lacks_signatures: bool
    sealed_digest: str | None
    is_refused: bool
    is_in_doubt: bool  # the case has failed, or has reached both endings and staff have yet to settle it


def address_for(site: Site, case: StoredCase, number: int) -> str:
    """Give the address that confirms a document. It stays the same if the file is drawn again."""

    def work() -> str:
        cases.lock_case(case.id)
        if not cases.case_by_id(case.id):
            raise NotFound(Message("This file is no longer kept."))
        store.add_code(case.id, number, "".join(secrets.choice(_SIGNS) for _ in range(_LENGTH)))
        return store.code_of(case.id, number) or ""

    return address_of_code(site, store.code_of(case.id, number) or atomically(work))


def address_of_code(site: Site, code: str) -> str:
    return f"{site.base_url}/v/{'-'.join(re.findall('.{1,5}', code))}"


def confirm(site: Site, typed: str) -> Confirmation | None:
    code = re.sub(r"[\s-]", "", typed).lower()
    found = store.document_with_code(code) if re.fullmatch(f"[{_SIGNS}]{{{_LENGTH}}}", code) else None
    if not found or not (case := cases.case_by_id(found[0])) or case.tenant_id != site.id:
        return None
    past, steps = history(case), workflow_of(case).steps
    made = [(event, past.tokens[event.details["token"]]) for event in past.events if event.type == "document.made"]
    issued, token = next(each for each in made if each[1].number == past.answers[found[1]].token)
    documents = {name: step.work.document for name, step in steps.items() if step.work.document}
    step = past.step_of(token, steps)
    replacing = {step, *(name for name, each in documents.items() if each.replaces == step)}
    # The items of one for_each stand side by side.
    others = ((event, other) for event, other in made if not token.fan or other.fan != token.fan)
    newer = (event for event, other in others if past.step_of(other, steps) in replacing)
    replaced_at = next((event.at for event in newer if event.number > issued.number), None)
    cancelled_at = next((event.at for event in past.events if event.type == "case.cancelled"), None)
    has_both_endings = any(row.trouble == IncidentKind.ENDING and not row.closed_at for row in past.incident_rows)
    titles = [*([documents[step].title] if step in documents else []), workflow_of(case).title]
    content = store.stored_file(*found)
    return Confirmation(
        next((title for title in titles if not any(title.expressions)), None),
        issued.at,
        replaced_at,
        cancelled_at,
        hashlib.sha256(content).hexdigest() if content else None,
        lacks_signatures(past, token),
        sealing.details.get("sha256") if (sealing := _sealing_of(past, token)) else None,
        case.ending == Result.REFUSED,
        has_both_endings or case.state == CaseState.FAILED,
    )


def lacks_signatures(past: History, maker: Token) -> bool:
    """Say whether the document that this token made is one to sign, and has not reached its seal."""
    workflow = workflow_of(past.case)
    signing = signings_of(workflow).get(past.step_of(maker, workflow.steps))
    if not signing or _sealing_of(past, maker):
        return False
    # A workflow may ask for signatures in some cases only.
    has_ended_well = past.case.state == CaseState.COMPLETED and past.case.ending != Result.REFUSED
    return not has_ended_well or any(past.step_of(each, workflow.steps) in signing.tasks for each in past.visits)


def _sealing_of(past: History, maker: Token) -> StoredEvent | None:
    sealings = (event for event in past.events if event.type == "document.sealed")
    return next((event for event in sealings if event.details["document"] == maker.answer), None)
