"""The mails that tell a role's members of a task. They carry no capability: the address needs sign-in."""

from flask_babel import gettext

from portal.delivery.mail import Mail
from portal.services.letters.cases import about, task_is_open
from portal.services.mailing import Occasion, letter


@letter("role_task", task_is_open)
def role_task(occasion: Occasion) -> Mail:
    subject = gettext("Your answer is needed: %(title)s (%(reference)s)", **about(occasion))
    return Mail(subject, (), (gettext("Open the task"), f"{occasion.site.base_url}/inbox"))
