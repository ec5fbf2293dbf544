"""Refusals: things that Portal declines to do, with a reason that a person can act on."""

from portal.i18n import Message


class Refusal(Exception):
    """Portal declines, and has changed nothing. Pages show the message; commands print it and exit 1."""

    def __init__(self, message: Message) -> None:
        super().__init__(str(message))
        self.message = message


class NotFound(Refusal):
    pass


class FileHeld(NotFound):
    """The virus scanner has blocked a file. Whatever can do without a missing file does without this one."""


class Stale(Refusal):
    """What the caller saw is no longer so: someone else came first."""


class AwaitsOpinion(Refusal):
    """The same decision may be sent again once the case has stopped waiting."""

    def __init__(self) -> None:
        super().__init__(
            Message("Nothing was recorded: this case is waiting for an opinion, and cannot be decided until it comes.")
        )


class Unavailable(Refusal):
    """Something that Portal relies on is down or full. The same request may work later."""


class ProviderDown(Unavailable):
    """A sign-in provider fails whoever comes. `cause` is for the operator."""

    def __init__(self, cause: Message) -> None:
        super().__init__(Message("The sign-in service is not answering. Try again in a moment."))
        self.cause = cause


class WrongEntry(Refusal):
    """A refusal that one field of a form can fix."""

    def __init__(self, field: str, message: Message) -> None:
        super().__init__(message)
        self.field = field


def needs_extra(name: str) -> Message:
    return Message("This needs an extra: install “portal[%(extra)s]”.", extra=name)
