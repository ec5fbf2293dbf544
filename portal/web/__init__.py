"""The pages, one package per audience. A view parses, calls one service and renders."""

from flask import Flask


def install(app: Flask) -> None:
    from portal.web import setup

    setup.install(app)
