"""The base of every kind of mail, and the way from a kind to its outbox job and back."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from enum import Enum, auto
from functools import cache
from importlib import import_module
from typing import Any, ClassVar, Self

from portal.delivery.mail import Mail
from portal.discovery import module_names
from portal.i18n import Message
from portal.services.mail.rewording import Render, reword
from portal.store.outbox import Job
from portal.workflow.model import MailWords, Workflow
from portal.workflow.problems import Problem, suggesting

_kinds: dict[str, type["Letter"]] = {}


class Resend(Enum):
    """Where staff may send a mail again after it has failed."""

    NEVER = auto()
    TO_APPLICANT = auto()  # it holds the status link
    TO_ANY_ADDRESS = auto()


@dataclass(frozen=True, kw_only=True)
class Letter:
    """A kind of mail. A subclass's fields are its job's payload.

    Jobs outlive a release, so `kind` and the fields are never renamed, and a new field needs a default.
    """

    kind: ClassVar[str]
    label: ClassVar[Message]  # what staff pages call it
    is_bulk: ClassVar[bool] = False  # nobody is waiting for it, and one move may send thousands
    is_for_staff: ClassVar[bool] = False  # bulk mail that asks staff to act, and so does not queue with the public's
    resend: ClassVar[Resend] = Resend.NEVER
    names_people: ClassVar[tuple[str, ...]] = ()  # fields that hold someone's name or address, or else None
    quotes_answers: ClassVar[tuple[str, ...]] = ()  # fields that hold a text by language, made from answers
    is_for_recipient_only: ClassVar[bool] = False  # the local mailbox does not show its words
    is_rewordable: ClassVar[bool] = True  # it is about one workflow, whose `mails` can reword it

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            _kinds[cls.kind] = cls

    @classmethod
    def from_payload(cls, payload: dict[str, Any]) -> Self:
        return cls(**{each.name: payload[each.name] for each in fields(cls) if each.name in payload})

    @classmethod
    def is_awaited(cls, payload: dict[str, Any]) -> bool:
        """Tell whether someone is waiting for this one mail, so that it passes bulk mail."""
        return not cls.is_bulk

    @classmethod
    def has_documents(cls, payload: dict[str, Any]) -> bool:
        """Tell whether a PDF may have to be drawn before this mail can leave."""
        return False

    @classmethod
    def names_for_authors(cls) -> dict[str, Message]:
        """Give the names under which a workflow's `mails` reword it, each with what the designer calls it."""
        return {cls.kind: cls.label} if cls.is_rewordable else {}

    def reworded(self, mail: Mail, mails: Mapping[str, MailWords], render: Render) -> Mail:
        return reword(mail, mails.get(self.kind), render)

    @property
    def version_id(self) -> int | None:
        """Give the version of the workflow that it is about, if it has no case to tell that."""
        return None

    @property
    def payload(self) -> dict[str, Any]:
        return dict(vars(self))

    @property
    def caption(self) -> Message:
        """Give what staff pages call this one mail."""
        return self.label

    def job(
        self, tenant_id: int, to: str, language: str | None = None, case_id: int | None = None, token: int | None = None
    ) -> Job:
        """Make the job that sends it. With no language, it is written in the site's."""
        return Job(self.kind, tenant_id, {"language": language, **self.payload}, case_id, token, recipient=to)


@cache
def kinds() -> dict[str, type[Letter]]:
    """Return every kind of mail, by the name that its jobs store. They are declared in the `*_letters` modules."""
    for module in module_names("portal.services.mail"):
        if module.endswith("_letters"):
            import_module(f"portal.services.mail.{module}")
    return _kinds


def rewordable_names() -> list[str]:
    return sorted({name for kind in kinds().values() for name in kind.names_for_authors()})


def unknown_mails(workflow: Workflow) -> Iterator[Problem]:
    """Find what a workflow rewords, and Portal never sends. Such a workflow still loads."""
    for name, words in workflow.mails.items():
        if name not in (known := rewordable_names()):
            unknown = Message("“%(word)s” is not one of: %(allowed)s.", word=name, allowed=", ".join(known))
            yield Problem(words.line, suggesting(unknown, name, known))


def letter_of(job: Job) -> Letter:
    return kinds()[job.kind].from_payload(job.payload)
