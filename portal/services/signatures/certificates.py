"""Each tenant's certificate and timestamp authority, and what a site lacks to seal documents."""

import warnings
from collections.abc import Iterator
from datetime import timedelta
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from portal import current
from portal.delivery import pdf
from portal.errors import Refusal, needs_extra
from portal.i18n import Message
from portal.services.sites import Site, all_sites
from portal.services.workflows import all_published
from portal.workflow.model import Workflow
from portal.workflow.problems import Problem
from portal.workflow.signing import signings_of

if TYPE_CHECKING:
    from portal.delivery.pades import Certificate

# pyHanko imports DSA, which Portal never uses, and the operator could do nothing about the warning.
warnings.filterwarnings("ignore", "DSA is deprecated", module="pyhanko")

_NAMES = ("CERTIFICATE", "PASSWORD", "TIMESTAMP_URL")
_NOTICE = timedelta(days=30)


def _prefix(site: Site) -> str:
    """Start the names of a tenant's settings. None falls back on another's certificate."""
    return "SEAL_" if site.is_default else f"SEAL_{site.slug.upper().replace('-', '_')}_"


def setting_names() -> Iterator[str]:
    return (_prefix(site) + name for site in all_sites().values() for name in _NAMES)


def has_libraries() -> bool:
    return bool(find_spec("pyhanko")) and pdf.is_available()


def timestamp_url(site: Site) -> str:
    return current.settings().variables.url(f"{_prefix(site)}TIMESTAMP_URL", "", ("https", "http"))


def certificate_of(site: Site) -> "Certificate":
    """Read a tenant's certificate anew, so that a renewed file needs no restart. Refuses with what is wrong."""
    if not has_libraries():
        raise Refusal(needs_extra("signatures"))
    from portal.delivery.pades import Certificate

    if current.settings().is_demo:
        return _demo_certificate()
    given, prefix = current.settings().variables, _prefix(site)
    path = Path(given.required(f"{prefix}CERTIFICATE"))
    try:
        certificate = Certificate(path.read_bytes(), given.text(f"{prefix}PASSWORD"))
    except (OSError, ValueError):
        expected = Message("the path of a PKCS #12 file that PORTAL_%(name)s opens", name=prefix + "PASSWORD")
        raise given.wrong(f"{prefix}CERTIFICATE", expected) from None
    if not certificate.valid_from <= current.now() <= certificate.valid_until:
        dates = {"first": certificate.valid_from.date().isoformat(), "last": certificate.valid_until.date().isoformat()}
        raise Refusal(Message("The certificate is valid only from %(first)s to %(last)s.", **dates))
    return certificate


@cache
def _demo_certificate() -> "Certificate":
    from portal.delivery.pades import Certificate, make_self_signed

    return Certificate(make_self_signed("Portal demo, not to be trusted"), "")


def what_is_missing(site: Site, workflow: Workflow) -> Iterator[Problem]:
    """Say what would keep this workflow's documents from being signed or sealed here."""
    seal = next((step for step in workflow.steps.values() if step.work.sealed_document), None)
    if seal and not current.settings().is_demo:
        yield from (Problem(seal.line, each, seal.name, is_warning=True) for each in _missing(site, workflow))


def _missing(site: Site, workflow: Workflow) -> Iterator[Message]:
    try:
        timestamp_url(site)
        last_day = certificate_of(site).valid_until
    except Refusal as refusal:
        yield Message("Signed documents cannot be sealed, so their cases will stop. %(cause)s", cause=refusal.message)
    else:
        if last_day - current.now() < _NOTICE:
            yield Message("The certificate that seals documents expires on %(day)s.", day=last_day.date().isoformat())
    tasks = (workflow.steps[name].task for signing in signings_of(workflow).values() for name in signing.tasks)
    if not current.settings().smtp_url and any(task and not task.assign.role for task in tasks):
        yield Message("With no mail server, no signer can get a code. Set PORTAL_SMTP_URL.")


def signature_warnings() -> Iterator[Message]:
    """Say the same of every published workflow, for `portal doctor`."""
    for site in all_sites().values():
        for each in (each for each in all_published(site) if not each.version.problem):
            where = f"{site.slug}/{each.workflow.key}"
            for missing in what_is_missing(site, each.workflow):
                yield Message("%(label)s: %(message)s", label=where, message=missing.message)
