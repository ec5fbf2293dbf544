"""Saving a form for later, and holding it until its sender has confirmed their address."""

from flask import request
from flask.typing import ResponseReturnValue

from portal.forms.building import StepForm
from portal.forms.paging import Pages
from portal.forms.reading import Mistake
from portal.forms.reading.texts import clean_line, read_email
from portal.services.answering import drafts
from portal.services.rate_limits import MAIL_REQUESTS, MAILS, SAVES, spend
from portal.services.tasks import Closed, TaskClosed
from portal.store.drafts import Draft
from portal.web.abuse import limit_client
from portal.web.answering.drawing import form_page, side_page
from portal.web.answering.sitting import Sitting, inputs_of


def save(sitting: Sitting, pages: Pages) -> ResponseReturnValue:
    assignment, inputs = sitting.assignment, inputs_of(pages)
    if assignment.token:
        holder = assignment.actor.on_behalf_of or assignment.actor.name
        draft = _store(sitting, pages, inputs, holder, "task_draft" if assignment.link else None)
    elif sitting.linked_draft:
        draft = _store(sitting, pages, inputs, sitting.linked_draft.email, None)
    else:
        return _save_by_mail(sitting, pages)
    return form_page(sitting, pages, draft=draft, is_just_saved=True)


def _save_by_mail(sitting: Sitting, pages: Pages) -> ResponseReturnValue:
    if pages.form.filling.command != "mail":
        return side_page("forms/save.html", sitting, pages, address=sitting.applicant(pages.form) or "")
    typed = clean_line(request.form.get("_address", ""))[:300]
    try:
        address = read_email(typed)
    except Mistake as mistake:
        return side_page("forms/save.html", sitting, pages, address=typed, mistake=mistake.message), 422
    _count_mail(sitting, address)
    draft = _store(sitting, pages, inputs_of(pages), address, "draft")
    return form_page(sitting, pages, draft=draft, is_just_saved=True)


def address_to_confirm(sitting: Sitting, form: StepForm) -> str | None:
    if not sitting.confirms_email:
        return None
    proven = (sitting.assignment.applicant, sitting.linked_draft and sitting.linked_draft.email)
    address = sitting.applicant(form)
    return None if address in proven else address


def ask_for_confirmation(sitting: Sitting, pages: Pages, address: str) -> ResponseReturnValue:
    """The mailed link opens the draft on its check page, and sending it from there starts the case."""
    _count_mail(sitting, address)
    draft = _store(sitting, pages, inputs_of(pages, pages.check), address, "email_check")
    return side_page("forms/confirm.html", sitting, pages, draft=draft, deadline=drafts.deadline_of(draft)), 202


def _count_mail(sitting: Sitting, address: str) -> None:
    limit_client(MAIL_REQUESTS)
    spend(sitting.assignment.site, MAILS, address)


def _store(sitting: Sitting, pages: Pages, inputs: drafts.Inputs, email: str | None, letter: str | None) -> Draft:
    limit_client(SAVES)
    language = pages.form.filling.language
    if not (draft := drafts.save(sitting.assignment, sitting.owner, inputs, language, email, letter)):
        raise TaskClosed(Closed.ALREADY_SENT)
    return draft
