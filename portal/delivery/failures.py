"""The error of a call to the outside world, and whose fault it is."""

from enum import Enum, auto

from portal.i18n import Message


class FailureScope(Enum):
    """Whether a failure comes from one job, or from its destination as a whole."""

    JOB = auto()  # it counts as one of the job's attempts
    DESTINATION = auto()  # the destination is paused at once, and the job loses no attempt
    EITHER = auto()  # it counts as an attempt, and several in a row pause the destination


class DeliveryError(Exception):
    """A failed call. Unless it `is_permanent`, it may work later, after `retry_after` seconds if that is known.

    Unless the job is to blame, the message is shown to every tenant that waits for the destination.
    """

    def __init__(
        self,
        message: Message,
        *,
        is_permanent: bool = False,
        retry_after: float | None = None,
        blame: FailureScope = FailureScope.JOB,
    ) -> None:
        super().__init__(str(message))
        self.message, self.is_permanent, self.retry_after, self.blame = message, is_permanent, retry_after, blame
