"""Checks each thing that a running portal relies on, and says how to fix it."""

import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Literal
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from sqlalchemy.exc import DBAPIError

from portal import current
from portal.delivery import office
from portal.delivery.clamav import Verdict, scanner
from portal.delivery.failures import DeliveryError
from portal.delivery.mail_settings import bounce_mailbox, relay, sender_address
from portal.delivery.smtp import SmtpConnection
from portal.delivery.storage import new_key, storage
from portal.errors import Refusal
from portal.i18n import Message
from portal.loader.files import files_named_by
from portal.services.identity.providers import providers_of
from portal.services.operations.destinations import failing_destinations
from portal.services.operations.installation import require_valid_settings
from portal.services.operations.misfiled import suspect_cases
from portal.services.operations.sign_on import examine_provider, expiring_keys
from portal.services.operations.staffing import missing_staff
from portal.services.operations.unknown_settings import unknown_events, unknown_settings
from portal.services.operations.warnings import patience_with_sweeps, warnings_for
from portal.services.payments.warnings import payment_warnings
from portal.services.signatures.certificates import signature_warnings
from portal.services.sites import all_sites, site_by_id
from portal.services.workflow_files import missing_programs
from portal.services.workflows import all_published, unloadable_versions
from portal.store import cases, checkpoints, health, schema, uploads
from portal.workflow.templates import at_place

_LOOPBACK = ("127.0.0.1", "localhost", "::1")


@dataclass(frozen=True)
class Diagnosis:
    level: Literal["ok", "warning", "error"]
    message: Message


def examine() -> Iterator[tuple[str, Diagnosis]]:
    """Run every check. What needs the database is left out once that has failed."""
    yield "settings", (settings := _attempt(_settings))
    if settings.level == "ok":
        yield from (("settings", Diagnosis("warning", each)) for each in unknown_events())
    yield "database", (database := _attempt(_database))
    if database.level == "ok":
        yield "schema", (known := _attempt(_schema))
        if known.level == "ok":
            if health.check() is health.Health.READ_ONLY:
                yield "database", Diagnosis("error", Message("The database is read-only, so no form can be sent."))
            yield from (("settings", Diagnosis("warning", each)) for each in unknown_settings())
            yield "secret", _attempt(_secret)
            yield "sweeps", _attempt(_sweeps)
            yield from (("outbox", each) for each in _destinations())
            if settings.level == "ok":
                yield from (("mail", each) for each in _delayed_mail())
            if settings.level == "ok":
                yield from (("scanner", each) for each in _scanner())
            yield from (("workflows", each) for each in _workflows())
            yield from (("roles", each) for each in _roles())
            yield from (("documents", each) for each in _documents())
            yield from (("cases", each) for each in _cases())
            if settings.level == "ok":
                yield from (("payments", Diagnosis("warning", each)) for each in payment_warnings())
                yield from (("signatures", Diagnosis("warning", each)) for each in signature_warnings())
            for site in all_sites().values():
                yield from (("sign-on", Diagnosis(*examine_provider(each))) for each in providers_of(site).values())
                yield from (("keys", Diagnosis("warning", each)) for each in expiring_keys(site))
    yield "storage", _attempt(_storage)
    yield "smtp", _attempt(_smtp)
    if current.settings().variables.text("IMAP_URL"):
        yield "imap", _attempt(_imap)
    yield "base-url", _attempt(_base_url)


def _attempt(check: Callable[[], Diagnosis]) -> Diagnosis:
    try:
        return check()
    except Refusal as refusal:
        return Diagnosis("error", refusal.message)


def _mend(error: object, settings: str) -> Diagnosis:
    cause = error if isinstance(error, Message) else str(error).partition("\n")[0]
    return Diagnosis("error", Message("Check %(settings)s. %(error)s", error=cause, settings=settings))


def _settings() -> Diagnosis:
    require_valid_settings()
    return Diagnosis("ok", Message("The data folder is %(folder)s.", folder=current.settings().data_dir))


def _database() -> Diagnosis:
    try:
        name = health.require_supported()
    except DBAPIError as error:
        return _mend(error.orig, "PORTAL_DATABASE_URL" if current.settings().database_url else "PORTAL_DATA_DIR")
    return Diagnosis("ok", Message("%(name)s answers.", name=name))


def _schema() -> Diagnosis:
    schema.require_current_schema()
    return Diagnosis("ok", Message("Schema %(revision)s is the current one.", revision=schema.stored_revision()))


def _secret() -> Diagnosis:
    known = current.settings().keyring.key_ids
    if any(case.signed_head.partition(":")[0] not in known for case in cases.cases_after(0, 1)):
        lost = Message("Older cases were signed with another secret. Add it to PORTAL_OLD_SECRET_KEYS.")
        return Diagnosis("error", lost)
    return Diagnosis("ok", Message("Keep a copy of the secret: no backup holds it."))


def _sweeps() -> Diagnosis:
    last = checkpoints.last_sweep()
    if not last or current.now() - last > patience_with_sweeps():
        stopped = Message("No sweep has run lately. Start “portal serve” or “portal worker”, or run “portal sweep”.")
        return Diagnosis("error" if last else "warning", stopped)
    return Diagnosis("ok", Message("The last sweep ran at %(moment)s.", moment=_local(last)))


def _local(moment: datetime) -> str:
    return moment.astimezone(ZoneInfo(current.settings().time_zone)).isoformat(" ", "seconds")


def _destinations() -> Iterator[Diagnosis]:
    for each in (found := failing_destinations()):
        facts = {"name": each.destination, "cause": each.cause}
        if each.is_disabled:
            yield Diagnosis("error", each.cause)
        elif each.paused_until:
            paused = Message(
                "“%(name)s” has been failing since %(moment)s. Its work waits, and Portal keeps trying. Once the cause "
                "is fixed, “portal sweep --resume %(name)s” ends the wait. %(cause)s",
                moment=_local(each.since),
                **facts,
            )
            yield Diagnosis("error", paused)
        else:
            yield Diagnosis("warning", Message("“%(name)s” may be failing. %(cause)s", **facts))
    if not found:
        yield Diagnosis("ok", Message("No destination is failing."))


def _delayed_mail() -> Iterator[Diagnosis]:
    for site in all_sites().values():
        if (stuck := warnings_for(site).stuck_mail) and stuck.mail.error:
            delayed = Message("Some mail is delayed, and will be tried again. %(cause)s", cause=stuck.mail.error)
            yield Diagnosis("warning", delayed)


def _workflows() -> Iterator[Diagnosis]:
    found = [(site, version) for site in all_sites().values() for version in unloadable_versions(site)]
    for site, version in found:
        yield Diagnosis("error", Message("Tenant “%(tenant)s”: %(problem)s", tenant=site.slug, problem=version.problem))
    if found:
        advice = Message("Its cases wait, and nothing is lost. Put back what it needs, in PORTAL_PLUGINS, and restart.")
        yield Diagnosis("error", advice)
    else:
        yield Diagnosis("ok", Message("Every version in use loads."))


def _roles() -> Iterator[Diagnosis]:
    for site in all_sites().values():
        for workflow in (each.workflow for each in all_published(site)):
            yield from (Diagnosis("warning", at_place(workflow.key, each)) for each in missing_staff(site, workflow))


def _documents() -> Iterator[Diagnosis]:
    """Say what published documents lack. If any has a Word file, run LibreOffice once."""
    workflows = [each.workflow for site in all_sites().values() for each in all_published(site)]
    for workflow in workflows:
        yield from (Diagnosis("warning", at_place(workflow.key, each.message)) for each in missing_programs(workflow))
    named = (file for workflow in workflows for step in workflow.steps.values() for file in files_named_by(step))
    if any(file.is_template for file in named) and not office.why_unavailable():
        yield _attempt(_office)


def _office() -> Diagnosis:
    import docx

    docx.Document().save(blank := io.BytesIO())
    office.to_pdf(blank.getvalue(), current.settings().time_zone)
    return Diagnosis("ok", Message("LibreOffice makes PDFs, with no network."))


def _cases() -> Iterator[Diagnosis]:
    found = list(suspect_cases())
    for each in found:
        about = {"reference": each.case.reference, "tenant": site_by_id(each.case.tenant_id).slug}
        suspicion = Message(
            "%(reference)s, of the tenant “%(tenant)s”, may have been sent on the wrong form. %(evidence)s",
            evidence=each.evidence,
            **about,
        )
        yield Diagnosis("warning", suspicion)
    if found:
        advice = Message(
            "Read each case. If its questions were the wrong ones, cancel it and ask for a new request. The staff of "
            "a workflow that it was filed under could export it. Add a note to the case to take it off this list."
        )
        yield Diagnosis("warning", advice)


def _storage() -> Diagnosis:
    key = new_key()
    try:
        storage().save(key, io.BytesIO(b"probe"))
        storage().open(key).close()
        storage().delete(key)
    except Refusal as refusal:
        uses_bucket = current.settings().variables.text("S3_URL")
        return _mend(refusal.message, "PORTAL_S3_*" if uses_bucket else "PORTAL_DATA_DIR")
    return Diagnosis("ok", Message("A file can be written, read and deleted."))


def _scanner() -> Iterator[Diagnosis]:
    if not (daemon := scanner()):
        return
    try:
        if daemon.reports_its_limits(seconds=30):
            yield Diagnosis("ok", Message("%(name)s answers.", name="ClamAV"))
        else:
            silent = Message(
                "ClamAV passes as clean what it reads only in part. Set “AlertExceedsMax yes” in clamd.conf."
            )
            yield Diagnosis("warning", silent)
    except DeliveryError as error:
        yield _mend(error.message, "PORTAL_CLAMAV_URL")
    counts = uploads.count_by_verdict()
    waiting, blocked = counts.get(None, 0), counts.get(Verdict.INFECTED, 0) + counts.get(Verdict.TOO_LARGE, 0)
    said = Message("Files waiting for their scan: %(waiting)s. Blocked: %(blocked)s.", waiting=waiting, blocked=blocked)
    yield Diagnosis("warning" if waiting else "ok", said)


def _smtp() -> Diagnosis:
    if not (server := relay()):
        return Diagnosis("warning", Message("Mail stays in the local mailbox. Set PORTAL_SMTP_URL to send it."))
    try:
        SmtpConnection(server).check(sender_address())
    except DeliveryError as error:
        return _mend(error.message, f"PORTAL_SMTP_URL, PORTAL_MAIL_{'*' if server.oauth else 'FROM'}")
    if server.is_in_the_clear:
        return Diagnosis("warning", Message("Mail travels in the clear. Use smtp+starttls:// or smtps://."))
    return Diagnosis("ok", Message("%(host)s takes mail from %(sender)s.", host=server.host, sender=sender_address()))


def _imap() -> Diagnosis:
    from portal.delivery.imap import Folder

    server = bounce_mailbox()
    assert server
    try:
        with Folder(server):
            pass
    except DeliveryError as error:
        return _mend(error.message, "PORTAL_IMAP_URL")
    if server.is_in_the_clear:
        return Diagnosis("warning", Message("Bounces travel in the clear. Use imap+starttls:// or imaps://."))
    return Diagnosis("ok", Message("%(name)s answers.", name=server.host))


def _base_url() -> Diagnosis:
    from portal.delivery import http

    settings = current.settings()
    if not settings.variables.text("BASE_URL"):
        return Diagnosis("warning", Message("Mailed links lead to this machine only. Set PORTAL_BASE_URL."))
    try:
        status = http.request("GET", f"{settings.base_url}/healthz", seconds=10).status
    except http.HttpError as error:
        return _mend(error, "PORTAL_BASE_URL")
    if status != 200:
        return _mend(Message("/healthz answered %(status)s.", status=status), "PORTAL_BASE_URL")
    address = urlsplit(settings.base_url)
    if address.scheme == "http" and address.hostname not in _LOOPBACK:
        return Diagnosis("warning", Message("Links and passwords travel in the clear. Serve Portal over HTTPS."))
    if address.scheme == "https" and not settings.proxies:
        return Diagnosis(
            "warning", Message("All visitors share one rate limit. Set PORTAL_PROXIES to 1 behind a proxy.")
        )
    return Diagnosis("ok", Message("%(name)s answers.", name=settings.base_url))
