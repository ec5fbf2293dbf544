"""What files call a case's state and its ending."""

from portal.i18n import Message

STATES = {
    "running": Message("In progress"),
    "completed": Message("Completed"),
    "cancelled": Message("Cancelled"),
    "failed": Message("Failed"),
}
ENDINGS = {"granted": Message("Request granted"), "refused": Message("Request refused")}
