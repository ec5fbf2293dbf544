"""Runs an action under a time limit. Python cannot stop a thread, so one that overruns is abandoned."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from flask import current_app

from portal import current
from portal.delivery.failures import DeliveryError, FailureScope
from portal.i18n import Message

T = TypeVar("T")

# With so many calls of one action abandoned and still running, a process starts no more of them.
MOST_ABANDONED = 16


def action_seconds() -> int:
    return current.settings().variables.number("ACTION_SECONDS", 300, least=1)


def run_within_limit(name: str, action: Callable[[], T]) -> Future[T]:
    """Give the ended call, or raise DeliveryError. Nobody reads the result of a call that ends late."""
    abandoned: set[Future[T]] = current.shared("abandoned_calls").setdefault(name, set())
    if len(abandoned) >= MOST_ABANDONED:
        stuck = Message("Too many calls of the action “%(name)s” never ended. Fix it and restart Portal.", name=name)
        raise DeliveryError(stuck, blame=FailureScope.DESTINATION)
    call: Future[T] = Future()
    context, seconds = current_app.app_context(), action_seconds()

    def run() -> None:
        try:
            with context:
                result = action()
        except BaseException as error:
            call.set_exception(error)
        else:
            call.set_result(result)

    threading.Thread(target=run, name=f"call of {name}", daemon=True).start()
    if wait([call], seconds).done:
        return call
    abandoned.add(call)
    call.add_done_callback(abandoned.discard)
    late = Message(
        "The action “%(name)s” did not end within %(seconds)s seconds. It may still do its work, but its result is "
        "not used.",
        name=name,
        seconds=seconds,
    )
    # Another try would run beside this one, so a person decides.
    raise DeliveryError(late, is_permanent=True, blame=FailureScope.EITHER)
