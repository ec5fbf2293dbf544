"""The mails that tell a role's members of their tasks. They carry no capability: the address needs sign-in."""

from dataclasses import replace

from flask_babel import gettext, ngettext

from portal.delivery.mail import Mail
from portal.services.casework import inbox
from portal.services.identity.staff import staff_by_id
from portal.services.letters.cases import task_is_open, task_mail
from portal.services.mail.mailing import Occasion, letter
from portal.services.mail.moments import spell_moment

LISTED_IN_A_DIGEST = 20


@letter("role_task", task_is_open)
def role_task(occasion: Occasion) -> Mail:
    mail = task_mail(occasion, f"{occasion.site.base_url}/inbox/{occasion.case.reference}/{occasion.token.number}")
    giver = occasion.job.payload.get("handed_by")
    handed = (gettext("%(name)s has handed this task over to you.", name=giver),) if giver else ()
    footnote = gettext("You will be asked to sign in. Under “My account”, you can choose one digest a day instead.")
    return replace(mail, paragraphs=handed + mail.paragraphs, footnotes=(footnote,))


def _waiting(occasion: Occasion) -> tuple[list[inbox.Entry], bool]:
    """The first tasks that are the reader's or nobody's, and whether there are more."""
    member = staff_by_id(occasion.site, occasion.job.payload["user"])
    if not member or not member.roles:
        return [], False
    desk, after = inbox.desk_of(occasion.site, member), None
    found: list[inbox.Entry] = []
    while True:
        page, after = inbox.entries(desk, after=after)
        found += [entry for entry in page if entry.task.claimed_by in (None, *desk.addresses)]
        if not after or len(found) > LISTED_IN_A_DIGEST:
            return found[:LISTED_IN_A_DIGEST], len(found) > LISTED_IN_A_DIGEST


def _line(occasion: Occasion, entry: inbox.Entry) -> str:
    language, due = occasion.language, entry.task.due
    parts = [entry.step.title.render(language), entry.workflow.title.render(language), entry.task.reference]
    if due:
        parts.append(gettext("Due %(moment)s", moment=spell_moment(due, occasion.site.calendar.zone, language)))
    return " · ".join(parts + [gettext("Overdue")] * entry.is_late)


@letter("digest", lambda occasion: bool(_waiting(occasion)[0]))
def digest(occasion: Occasion) -> Mail:
    waiting, has_more = _waiting(occasion)
    if has_more:
        subject = gettext("More than %(count)s tasks are waiting for you", count=len(waiting))
    else:
        subject = ngettext("%(num)s task is waiting for you", "%(num)s tasks are waiting for you", len(waiting))
    lines = tuple(_line(occasion, entry) for entry in waiting)
    return Mail(subject, lines, (gettext("Open the inbox"), f"{occasion.site.base_url}/inbox"))
