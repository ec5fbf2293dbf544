"""What staff choose for themselves: their name and language, how they are told of tasks, who stands in for them."""

from datetime import date, datetime, time, timedelta
from functools import partial
from typing import NamedTuple

from portal import current
from portal.errors import WrongEntry
from portal.i18n import Message, languages
from portal.services.actors import Actor
from portal.services.entries import clean_name
from portal.services.mail.site_letters import Digest
from portal.services.outbox import queue
from portal.services.sites import Site, record_site_event, site_by_id
from portal.store import staff as store
from portal.store.database import atomically
from portal.store.models.staff import UserRow

DIGEST_TIME = time(7)


class Absence(NamedTuple):
    """An absence as it was entered. Both days are included."""

    stand_in_id: int | None
    first: date | None
    last: date | None


def set_preferences(site: Site, user: UserRow, name: str, language: str, wants_digest: bool) -> None:
    values = {
        "name": clean_name(name),
        "language": language if language in languages() else None,
        "digest_at": (user.digest_at or _next_digest(site)) if wants_digest else None,
    }
    atomically(lambda: store.update_user(user.id, **values))


def _next_digest(site: Site) -> datetime:
    now, calendar = current.now(), site.calendar
    today = calendar.moment(calendar.today(now), DIGEST_TIME)
    return today if today > now else calendar.moment(calendar.today(now) + timedelta(days=1), DIGEST_TIME)


def queue_digests() -> None:
    for user in store.awaiting_digest(current.now()):
        atomically(partial(_queue_digest, user))


def _queue_digest(user: UserRow) -> None:
    site = site_by_id(user.tenant_id)
    if store.update_user(user.id, {"digest_at": user.digest_at}, digest_at=_next_digest(site)):
        queue([Digest(user=user.id).job(site.id, user.email, user.language)])


def possible_stand_ins(site: Site, user: UserRow) -> list[UserRow]:
    return [colleague for colleague in store.colleagues(site.id) if colleague.id != user.id]


def set_absence(site: Site, user: UserRow, absence: Absence | None, actor: Actor) -> None:
    if not absence:
        _end_absence(site, user, actor)
        return
    stand_in_id, first, last = absence
    stand_in = next((other for other in possible_stand_ins(site, user) if other.id == stand_in_id), None)
    if not stand_in:
        raise WrongEntry("stand_in", Message("Choose who will stand in."))
    if not first:
        raise WrongEntry("away_from", Message("Enter the first day of the absence."))
    if not last or last < max(first, site.calendar.today(current.now())):
        raise WrongEntry("away_until", Message("Enter a last day that is not past, nor before the first day."))

    def work() -> None:
        store.update_user(user.id, stand_in_id=stand_in.id, away_from=first, away_until=last)
        period = {"first": first.isoformat(), "last": last.isoformat()}
        record_site_event(site, "user.stand_in_set", actor, email=user.email, stand_in=stand_in.email, **period)

    atomically(work)


def _end_absence(site: Site, user: UserRow, actor: Actor) -> None:
    def work() -> None:
        store.update_user(user.id, stand_in_id=None, away_from=None, away_until=None)
        record_site_event(site, "user.stand_in_ended", actor, email=user.email)

    atomically(work)


def with_stand_ins(site: Site, users: list[UserRow]) -> list[UserRow]:
    """List these people, and whoever stands in for one of them today."""
    today = site.calendar.today(current.now())
    away = [user for user in users if user.away_from and user.away_until and user.away_from <= today <= user.away_until]
    wanted = {user.stand_in_id for user in away if user.stand_in_id} - {user.id for user in users}
    return users + [user for user in (store.users_by_id(site.id, wanted) if wanted else []) if not user.is_disabled]
