"""Stylesheets and scripts go out compressed, under an address that changes with them, so a browser asks only once."""

import gzip
import hashlib
import posixpath
from functools import lru_cache
from pathlib import Path
from typing import Any

from flask import Flask, Response, request

from portal.assets import STATIC

FOR_GOOD = "public, max-age=31536000, immutable"


def install(app: Flask) -> None:
    app.url_defaults(_add_version)
    app.after_request(_compress)


def _add_version(endpoint: str, values: dict[str, Any]) -> None:
    if endpoint == "static":
        values["v"] = _packed(values["filename"])[0]


def _compress(response: Response) -> Response:
    if request.endpoint != "static" or response.status_code != 200:
        return response
    version, compressed = _packed((request.view_args or {})["filename"])
    response.vary.add("Accept-Encoding")
    if request.args.get("v") == version:
        response.headers["Cache-Control"] = FOR_GOOD
    if request.accept_encodings["gzip"]:
        response.close()
        response.set_data(compressed)
        response.content_encoding = "gzip"
        response.set_etag(response.get_etag()[0] or version, weak=True)
        response.headers.remove("Accept-Ranges")
    return response


def _packed(name: str) -> tuple[str, bytes]:
    file = _file(name)
    return _pack(file, file.stat().st_mtime)


@lru_cache(maxsize=64)
def _file(name: str) -> Path:
    return STATIC / posixpath.normpath(name)  # as Flask reads it


@lru_cache(maxsize=64)
def _pack(file: Path, changed_at: float) -> tuple[str, bytes]:
    content = file.read_bytes()
    return hashlib.sha256(content).hexdigest()[:8], gzip.compress(content, mtime=0)
