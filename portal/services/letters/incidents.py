"""The mail that tells operators of an incident."""

from flask_babel import gettext

from portal.delivery.mail import Mail
from portal.services.letters.cases import about
from portal.services.mailing import Occasion, letter


@letter("incident")
def incident(occasion: Occasion) -> Mail:
    subject = gettext("A case needs help: %(title)s (%(reference)s)", **about(occasion))
    return Mail(
        subject, (), (gettext("Open the case"), f"{occasion.site.base_url}/admin/cases/{occasion.case.reference}")
    )
