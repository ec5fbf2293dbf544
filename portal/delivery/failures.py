"""How the outside world says no."""

from portal.i18n import Message


class DeliveryError(Exception):
    """It may work later, after `retry_after` seconds if the other side said so; or, if `is_permanent`, never."""

    def __init__(self, message: Message, *, is_permanent: bool = False, retry_after: float | None = None) -> None:
        super().__init__(str(message))
        self.message, self.is_permanent, self.retry_after = message, is_permanent, retry_after
