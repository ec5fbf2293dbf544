"""Time-based one-time codes (RFC 6238), and the recovery codes that replace a lost phone."""

import base64
import hashlib
import hmac
import re
import secrets

import pyotp

from portal import current
from portal.errors import Refusal, Stale, WrongEntry
from portal.i18n import Message
from portal.services.actors import Actor
from portal.services.identity.sessions import end_sessions_of
from portal.services.identity.staff import Staff
from portal.services.mail.site_letters import SecondFactorChanged
from portal.services.outbox import queue
from portal.services.sites import Site, forget_sites, record_site_event
from portal.store import staff as store
from portal.store.database import after_commit, atomically
from portal.store.models.staff import UserRow
from portal.store.sites import update_tenant

STEP_SECONDS = 30
RECOVERY_CODES = 10
WRONG_CODE = Message("This code is wrong, or has already been used.")


def new_seed() -> str:
    return f"{current.settings().keyring.key_ids[0]}:{secrets.token_hex(16)}"


def key_of(user: UserRow, seed: str) -> str:
    """Derive a person's key with the portal's secret, so that a copy of the database gives nobody's."""
    derived = current.settings().keyring.sign("totp", f"{user.id}:{seed}".encode(), seed.partition(":")[0])
    return base64.b32encode(derived[:20]).decode()


def enrolment_address(site: Site, user: UserRow, seed: str) -> str:
    """Give what the QR code holds."""
    return pyotp.TOTP(key_of(user, seed)).provisioning_uri(name=user.email, issuer_name=site.name.replace(":", " "))


def _plain(code: str) -> bytes:
    return re.sub(r"[\s-]", "", code[:100]).lower().encode(errors="replace")


def _step_of(user: UserRow, seed: str, code: str) -> int | None:
    """Find the time step of a code. A phone's clock may be one step off."""
    if seed.partition(":")[0] not in current.settings().keyring.key_ids:
        return None  # its secret was dropped; recovery codes still work
    codes, now = pyotp.HOTP(key_of(user, seed)), int(current.now().timestamp()) // STEP_SECONDS
    steps = (now + 1, now, now - 1)
    return next((step for step in steps if hmac.compare_digest(codes.at(step).encode(), _plain(code))), None)


def _digest(seed: str, code: str) -> str:
    return hashlib.sha256(seed.encode() + _plain(code)).hexdigest()


def _new_recovery_code() -> str:
    letters = "".join(secrets.choice("abcdefghjkmnpqrstuvwxyz23456789") for _ in range(16))
    return "-".join(letters[start : start + 4] for start in range(0, 16, 4))


def use_code(user: UserRow, code: str) -> str | None:
    """Use up a code. Within the caller's transaction. Says which kind of code it was, if it was right and unused."""
    if not user.totp_seed:
        return None
    if (step := _step_of(user, user.totp_seed, code)) and store.use_totp_step(user.id, step):
        return "totp"
    return "recovery_code" if store.use_recovery_code(user.id, _digest(user.totp_seed, code)) else None


def turn_on(site: Site, user: UserRow, seed: str, code: str, actor: Actor, kept_session: str) -> list[str]:
    """Turn two-step sign-in on, and give the recovery codes, which cannot be had again."""
    if not (step := _step_of(user, seed, code)):
        raise WrongEntry("code", WRONG_CODE)
    codes = [_new_recovery_code() for _ in range(RECOVERY_CODES)]

    def work() -> None:
        if not store.update_user(user.id, {"totp_seed": None}, totp_seed=seed, totp_step=step):
            raise Stale(Message("Two-step sign-in is already on."))
        store.set_recovery_codes(user.id, [_digest(seed, code) for code in codes])
        end_sessions_of(user.id, but=kept_session)
        record_site_event(site, "user.second_factor_on", actor, email=user.email)
        queue([SecondFactorChanged(is_on=True).job(site.id, user.email, user.language)])

    atomically(work)
    return codes


def turn_off(site: Site, user: UserRow, actor: Actor, kept_session: str = "") -> None:
    def work() -> None:
        if user.totp_seed and store.update_user(user.id, {"totp_seed": user.totp_seed}, totp_seed=None):
            store.set_recovery_codes(user.id, [])
            end_sessions_of(user.id, but=kept_session)
            record_site_event(site, "user.second_factor_off", actor, email=user.email)
            queue([SecondFactorChanged(is_on=False).job(site.id, user.email, user.language)])

    atomically(work)


def recovery_codes_left(user: UserRow) -> int:
    return store.recovery_codes_left(user.id)


def set_required(site: Site, is_required: bool, actor: Actor, admin: Staff | None = None) -> None:
    """Require a second factor of the tenant's staff, or stop. An admin must have one, to be able to undo this."""
    if is_required and admin and not admin.has_second_factor:
        raise Refusal(Message("Turn on two-step sign-in for your own account first."))

    def work() -> None:
        update_tenant(site.id, {"requires_second_factor": is_required})
        record_site_event(site, "second_factor.required" if is_required else "second_factor.optional", actor)
        after_commit(forget_sites)

    atomically(work)
