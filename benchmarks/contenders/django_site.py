"""Django's settings for Viewflow, which must be in place before a model is imported."""

import os
from urllib.parse import urlsplit

import django
from django.conf import settings

_url = urlsplit(os.environ["BENCHMARK_DATABASE"])
_SQLITE = {
    "ENGINE": "django.db.backends.sqlite3",
    "OPTIONS": {"init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL", "transaction_mode": "IMMEDIATE"},
}
_POSTGRESQL = {
    "ENGINE": "django.db.backends.postgresql",
    "HOST": _url.hostname,
    "PORT": _url.port,
    "USER": _url.username,
    "PASSWORD": _url.password,
}
_PROCESSORS = ["django.template.context_processors.request", "django.contrib.auth.context_processors.auth"]

settings.configure(
    SECRET_KEY="benchmark",
    ALLOWED_HOSTS=["localhost"],
    ROOT_URLCONF="benchmarks.contenders.on_viewflow",
    STATIC_URL="/static/",
    DATABASES={
        "default": {
            **(_SQLITE if _url.scheme == "sqlite" else _POSTGRESQL),
            "NAME": _url.path[1:],
            "CONN_MAX_AGE": None,
        }
    },
    INSTALLED_APPS=[
        *(f"django.contrib.{name}" for name in ("auth", "contenttypes", "sessions")),
        *("viewflow", "viewflow.workflow", "benchmarks.contenders"),
    ],
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
    ],
    TEMPLATES=[
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "APP_DIRS": True,
            "OPTIONS": {"context_processors": _PROCESSORS},
        }
    ],
)
django.setup()
