"""Rate limits. They are counted in the database, so they hold across workers and nodes."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta

from portal import current
from portal.engine.changes import TransactionEffect
from portal.errors import Refusal
from portal.i18n import Message
from portal.services.sites import Site
from portal.services.transaction_effects import Performed, apply_effect
from portal.store import counters
from portal.store.database import atomically


@dataclass(frozen=True)
class Limit:
    """So many times in a period, which begins with the first of them."""

    name: str
    times: int
    period: timedelta


# Per client. A lecture hall shares one address, and all of it may send a form within the same few minutes.
STARTS = Limit("starts", 600, timedelta(minutes=10))
SAVES = Limit("saves", 3000, timedelta(minutes=10))
UPLOADED_KB = Limit("uploaded kilobytes", 5_000_000, timedelta(hours=1))
MAIL_REQUESTS = Limit("mail requests", 300, timedelta(minutes=10))
# Each of them may save a draft, confirm an address, and have to do both again.
DRAFT_MAIL_REQUESTS = Limit("draft mail requests", 1200, timedelta(minutes=10))
WORKING_COPY_KB = Limit("working copy kilobytes", 500_000, timedelta(hours=1))
PAYMENT_CHECKS = Limit("payment checks", 600, timedelta(minutes=10))
PDFS = Limit("pdfs", 300, timedelta(minutes=10))
# Per case, for what its applicant writes to staff.
MESSAGES = Limit("messages", 20, timedelta(hours=1))
# Per case too, since each move is mailed and lengthens the trail.
APPOINTMENT_MOVES = Limit("appointment moves", 20, timedelta(hours=1))
# Per address, so that nobody can use Portal to fill someone else's mailbox.
MAILS = Limit("mails", 5, timedelta(hours=1))
# Apart from MAILS, so that a stranger who uses /find cannot keep someone from saving their work.
DRAFT_MAILS = Limit("draft mails", 5, timedelta(hours=1))
RECEIPTS = Limit("receipts", 30, timedelta(hours=1))
# Past this one nothing is refused: the rest leave together when the hour ends.
TASK_MAILS = Limit("task mails", 20, timedelta(hours=1))


class TooManyRequests(Refusal):
    def __init__(self, retry_after: int) -> None:
        minutes = math.ceil(retry_after / 60)
        super().__init__(Message("There have been too many attempts. Try again in %(minutes)s min.", minutes=minutes))
        self.retry_after = retry_after


def allows(site: Site, limit: Limit, subject: str, amount: int = 1) -> bool:
    """Count a use by this client or address, unless it has none left."""
    if not current.settings().rate_limits:
        return True
    digest, now = _digest(site, limit, subject), current.now()
    return atomically(lambda: counters.count(digest, amount, limit.times, now, now + limit.period))


def spend(site: Site, limit: Limit, subject: str, amount: int = 1) -> None:
    """Count an attempt as `allows` does, but raise TooManyRequests."""
    if not allows(site, limit, subject, amount):
        wait = end_of_period(site, limit, subject) - current.now()
        raise TooManyRequests(max(1, math.ceil(wait.total_seconds())))


@dataclass(frozen=True)
class Spend(TransactionEffect):
    """Count a command as `spend` does, in the command's own commit. Past the limit, the command is undone."""

    site: Site
    limit: Limit
    subject: str


@apply_effect.register
def _spend(effect: Spend, performed: Performed) -> None:
    spend(effect.site, effect.limit, effect.subject)


def end_of_period(site: Site, limit: Limit, subject: str) -> datetime:
    return counters.end_of_period(_digest(site, limit, subject)) or current.now()


def refund(site: Site, limit: Limit, subject: str) -> None:
    """Give back a success under a limit on failures, which is spent first so that simultaneous attempts count."""
    if current.settings().rate_limits:
        atomically(lambda: counters.uncount_one(_digest(site, limit, subject)))


def _digest(site: Site, limit: Limit, subject: str) -> str:
    """Signed, so that the table does not tell who came."""
    counted = f"{site.id}:{limit.name}:{subject.strip().casefold()}".encode(errors="replace")
    return current.settings().keyring.sign("rate limit", counted)[:16].hex()
