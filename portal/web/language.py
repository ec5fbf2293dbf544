"""The reader's language: `?lang=`, which is remembered; else the browser's; else the site's."""

from collections.abc import Iterator
from functools import cache
from urllib.parse import urlencode

from babel import Locale
from flask import Flask, Response, has_request_context, request

from portal import current
from portal.i18n import languages
from portal.web.tenancy import current_site

COOKIE = "lang"
REMEMBERED_SECONDS = 365 * 86_400


def install(app: Flask) -> None:
    app.extensions["babel"].locale_selector = lambda: _locale(current_language()) if has_request_context() else None
    app.after_request(_remember)


def current_language() -> str:
    kept = current.context_values()
    if "language" not in kept:
        kept["language"] = next((code for code in _wanted() if code in languages()), None) or current_site().language
    language: str = kept["language"]
    return language


def _wanted() -> Iterator[str | None]:
    yield request.args.get("lang")
    yield request.cookies.get(COOKIE)
    for tag, quality in request.accept_languages:
        if quality:
            yield from (code := tag.replace("-", "_"), code.split("_")[0].lower())


def language_choices() -> list[tuple[str, str, str]]:
    """List each language's code, its name in itself, and this page's address in it."""
    if request.method == "POST" and not (request.url_rule and "GET" in (request.url_rule.methods or ())):
        return []
    kept = [(name, value) for name, value in request.args.items(multi=True) if name != "lang"]
    return [(code, _own_name(code), "?" + urlencode([*kept, ("lang", code)])) for code in languages()]


def text_direction(language: str) -> str:
    return _locale(language).text_direction


@cache
def _locale(code: str) -> Locale:
    return Locale.parse(code)


@cache
def _own_name(code: str) -> str:
    return (_locale(code).display_name or code).capitalize()


def _remember(response: Response) -> Response:
    if (asked := request.args.get("lang")) and asked in languages():
        is_https = current.settings().base_url.startswith("https")
        response.set_cookie(COOKIE, asked, REMEMBERED_SECONDS, secure=is_https, httponly=True, samesite="Lax")
    return response
