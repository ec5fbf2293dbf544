"""One person before one form, for the length of a request."""

import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, partial
from typing import IO, Any

from flask import request, session
from flask_wtf.csrf import validate_csrf
from wtforms import ValidationError

from portal import current
from portal.addresses import usable_address
from portal.answers.step_form import read_with_fixes
from portal.caching import cached_property
from portal.fields.parsing import Typed
from portal.forms.attachments import Attachments
from portal.forms.building import StepForm, build_form
from portal.services.answering import drafts, rounds, uploads, working_copies
from portal.services.invitations.invitees import Invited
from portal.services.rate_limits import SAVES, UPLOADED_KB
from portal.services.tasks import Assignment
from portal.store.drafts import Draft
from portal.store.working_copies import WorkingCopy
from portal.web.abuse import limit_client
from portal.web.language import current_language
from portal.workflow.evaluation import value_of
from portal.workflow.model import Step
from portal.workflow.values import Answers, File, files_in

_RANDOM_BYTES = 16
_NONCE = re.compile(r"[\w.-]{16,200}", re.ASCII)
_COPY_ID = re.compile(r"[\w-]{8}", re.ASCII)
# Set in a browser's session once it has a working copy, so that no other browser costs a query.
HAS_COPIES = "has_working_copies"


@dataclass
class FormRequest:
    assignment: Assignment
    template: str
    context: Mapping[str, Any]
    # The draft whose mailed link was opened, which proves that its address is this person's.
    linked_draft: Draft | None = None
    invited: Invited | None = None  # likewise, by an invitation's link

    @cached_property
    def nonce(self) -> str:
        """Give what makes a start happen once, and ties its files and draft to it without a cookie."""
        if self.linked_draft:
            return drafts.nonce_of(self.assignment, self.linked_draft)
        if self.invited:
            return drafts.nonce_for(self.assignment, self.invited.invitee.owner)
        is_posted = request.method == "POST"
        if is_posted and _NONCE.fullmatch(sent := request.form.get("_nonce", "")):
            return sent
        copy = None if self.assignment.token or is_posted else self.copy
        return copy.nonce if copy else secrets.token_urlsafe(_RANDOM_BYTES)

    @cached_property
    def owner(self) -> str:
        return drafts.owner_of(self.assignment, self.nonce)

    @property
    def can_save(self) -> bool:
        assignment, task = self.assignment, self.assignment.step.task
        return bool(task and task.drafts and (assignment.token or assignment.by_applicant))

    @property
    def confirms_email(self) -> bool:
        assignment = self.assignment
        return assignment.version.workflow.confirm_email and assignment.by_applicant and not assignment.token

    @property
    def starts_from_last_round(self) -> bool:
        return rounds.starts_from_last_round(self.assignment, is_asked="_again" in request.args)

    def applicant(self, form: StepForm) -> str | None:
        given = value_of(self.assignment.version.workflow.applicant, form.scope)
        return usable_address(given) or self.assignment.applicant

    def author(self, form: StepForm) -> str | None:
        """Give the address of the person whose unsent answers these are, so that an erasure finds them."""
        actor = self.assignment.actor
        if self.assignment.token:
            return actor.on_behalf_of or actor.name
        return self.draft.email if self.draft else self.linked_address or self.applicant(form)

    @property
    def linked_address(self) -> str | None:
        """Give the address to which the link that opened this start form was mailed."""
        if self.linked_draft:
            return self.linked_draft.email
        return self.invited.invitee.email if self.invited else None

    @property
    def may_have_draft(self) -> bool:
        return bool(self.can_save or self.confirms_email or self.linked_draft)

    @property
    def has_several_pages(self) -> bool:
        task = self.assignment.step.task
        return bool(self.linked_draft or (task and task.check_answers) or self.blank_form.has_pages)

    @property
    def is_named_by_path(self) -> bool:
        """Say whether the path says whose answers these are. A start form's says only which form it is."""
        return bool(self.assignment.token or self.linked_draft or self.invited)

    @cached_property
    def copy_id(self) -> str:
        """Give what tells apart one browser's fillings of a start form. It is empty until one needs an address."""
        given = "" if self.is_named_by_path else request.values.get("_copy", "")
        return given if _COPY_ID.fullmatch(given) else ""

    def start_copy(self) -> None:
        """Give this filling of a start form an address of its own."""
        self.copy_id, self.stored_copy = "" if self.is_named_by_path else secrets.token_urlsafe(6), None

    @property
    def copy_key(self) -> str:
        assignment = self.assignment
        start = f"{assignment.version.workflow_id}:{assignment.by_applicant}:{self.copy_id}"
        return working_copies.key_of(session["csrf_token"], self.owner if self.is_named_by_path else start)

    @cached_property
    def stored_copy(self) -> WorkingCopy | None:
        may_exist = self.copy_id or (self.is_named_by_path and HAS_COPIES in session)
        return (
            working_copies.find(self.assignment.site, self.copy_key) if may_exist and "csrf_token" in session else None
        )

    @property
    def copy(self) -> WorkingCopy | None:
        """Find this browser's working copy of this form. Two blank tabs at one address have one each."""
        copy = self.stored_copy
        is_other = copy and not self.is_named_by_path and request.form.get("_nonce", copy.nonce) != copy.nonce
        return copy if copy and copy.expires_at > current.now() and not is_other else None

    @cached_property
    def draft(self) -> Draft | None:
        """Give the unsent draft, as this request read it."""
        is_new = not self.is_named_by_path and request.method != "POST" and not self.copy
        draft = drafts.draft_of_owner(self.assignment.site, self.owner) if self.may_have_draft and not is_new else None
        return draft if draft and draft.inputs is not None else None

    def follow_saved(self, draft: Draft) -> None:
        """Go on from a draft that was just saved. If that revoked this page's own link, it goes on without one."""
        self.draft = draft
        if drafts.is_revoked(self.assignment, self.nonce, draft):
            self.nonce, self.linked_draft, self.invited = drafts.nonce_of(self.assignment, draft), None, None
            self.start_copy()

    def forget_stored(self) -> None:
        for name in ("draft", "stored_copy"):
            vars(self).pop(name, None)

    @cached_property
    def is_genuine(self) -> bool:
        """Say whether this was posted from a page that Portal drew for this browser."""
        try:
            validate_csrf(request.form.get("csrf_token"))
        except ValidationError:
            return False
        return self.is_named_by_path or request.form.get("_nonce") == self.nonce

    @cached_property
    def blank_form(self) -> StepForm:
        fields = self.assignment.step.fields
        asked = {name: request.args.getlist(name) for name in request.args if name in fields}
        given = {name: texts if fields[name].kind.stores is list else texts[0] for name, texts in asked.items()}
        allowed = {name: value for name, value in given.items() if fields[name].from_query}
        earlier = self.assignment.earlier_answers if self.starts_from_last_round else {}
        from_row = self.invited.answers_for(self.assignment.version.workflow) if self.invited else {}
        return self.build(None, initial={**allowed, **rounds.without_cancelled_appointments(earlier), **from_row})

    def build(
        self,
        typed: "Typed | None",
        step: Step | None = None,
        *,
        initial: Answers | None = None,
        language: str | None = None,
        with_files: bool = False,
    ) -> StepForm:
        """Build this form, or `step` of another version. Only one build of a request may take in its files."""
        assignment, attachments = self.assignment, Attachments(max_size=uploads.max_file_size())
        if with_files:
            attachments.arriving = request.files
        # What is sent to a closed form is only compared or shown back.
        if not assignment.closed:
            attachments.keep = cache(self.keep)  # a form with answers to fix may be read several times
        if typed and any(name.endswith(".kept") for name in typed):
            earlier = {file.key: file for file in files_in(assignment.earlier_answers)}
            attachments.known = earlier | uploads.files_of(assignment.site, self.owner)
        build = partial(
            build_form,
            step or assignment.step,
            assignment.scope,
            language or current_language(),
            typed=typed,
            initial=initial,
            attachments=attachments,
            country=assignment.site.calendar.country,
        )
        return read_with_fixes(lambda fixes: build(fixes=fixes), assignment.fixes) if assignment.fixes else build()

    def keep(self, content: IO[bytes], name: str, size: int) -> File:
        limit_client(SAVES)
        limit_client(UPLOADED_KB, size // 1000 + 1)
        return uploads.keep(self.assignment.site, self.owner, content, name, size)
