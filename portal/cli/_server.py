"""Gunicorn, configured in code."""

import ctypes
import gc
import socket
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from flask import Flask
from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger

from portal.app import create_app
from portal.cli._support import application
from portal.errors import Refusal
from portal.i18n import Message, catalogue, languages
from portal.logs import configure_logging
from portal.services.operations.installation import require_valid_settings
from portal.settings import Settings
from portal.sweeps.background import Background

THREADS = 4
_M_ARENA_MAX = -8  # in glibc's malloc.h

AppFactory = Callable[[Settings], Flask]


def with_base_url(settings: Settings, port: int) -> Settings:
    """Without PORTAL_BASE_URL, links lead to this port on this machine."""
    return settings if settings.variables.text("BASE_URL") else replace(settings, base_url=f"http://127.0.0.1:{port}")


def require_free_port(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise Refusal(
            Message("Cannot listen on %(host)s, port %(port)s: %(error)s.", host=host, port=port, error=cause)
        ) from None


def serve(
    settings: Settings,
    host: str,
    port: int,
    workers: int,
    pages_only: bool = False,
    greeting: str = "",
    make_app: AppFactory = create_app,
) -> None:
    """Whatever would stop a worker from starting is refused here, in one line, before any is forked."""
    require_free_port(host, port)
    with application(settings):
        require_valid_settings()
    for language in languages():
        catalogue(language)  # once, and not in each thread that serves one of the first requests
    _share_one_heap()
    server = _Server(settings, f"[{host}]:{port}" if ":" in host else f"{host}:{port}", workers, pages_only, make_app)
    if greeting:
        server.cfg.set("when_ready", lambda arbiter: print(greeting, flush=True))
    server.run()


def _share_one_heap() -> None:
    """Keep glibc from giving each thread a heap of its own, which wastes memory as Python runs one at a time."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_ARENA_MAX, 1)


class _Logger(Logger):  # type: ignore[misc]
    def setup(self, cfg: Any) -> None:
        super().setup(cfg)
        configure_logging()


class _Server(BaseApplication):  # type: ignore[misc]
    def __init__(self, settings: Settings, address: str, workers: int, pages_only: bool, make_app: AppFactory) -> None:
        self.settings, self.address, self.workers, self.pages_only = settings, address, workers, pages_only
        self.make_app = make_app
        self.background: Background | None = None
        super().__init__()

    def load_config(self) -> None:
        options = {
            "bind": self.address,
            "workers": self.workers,
            "worker_class": "gthread",
            "threads": THREADS,
            "timeout": 120,
            "graceful_timeout": 20,
            "control_socket_disable": True,
            # Only PORTAL_PROXIES decides whether forwarded headers are believed.
            "forwarded_allow_ips": "",
            "logger_class": _Logger,
            "worker_exit": self._stop_background,
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> Flask:
        """Runs in each worker, after the fork."""
        app = self.make_app(self.settings)
        gc.freeze()  # Each full collection would otherwise walk every module, and hold up a request.
        if not self.pages_only:
            self.background = Background(app).start()
        return app

    def _stop_background(self, server: Any, worker: Any) -> None:
        if self.background:
            self.background.stop()
