"""Puts the application together: settings, extensions, blueprints."""

import gettext
import logging
from collections.abc import Callable, MutableMapping
from typing import Any

from flask import Flask
from flask.templating import Environment
from flask_babel import Babel, Domain, get_locale
from jinja2 import ChoiceLoader, FileSystemLoader, PrefixLoader, pass_eval_context
from jinja2.nodes import EvalContext
from markupsafe import Markup
from sqlalchemy.exc import OperationalError

from portal import assets, i18n, plugins
from portal.logs import summary_of
from portal.settings import Settings, read_settings
from portal.store import database, schema

log = logging.getLogger(__name__)


def create_app(settings: Settings | None = None) -> Flask:
    """The web application, configured from the PORTAL_* variables. It starts no thread."""
    from portal import web
    from portal.designer import views as designer
    from portal.services.operations.installation import require_valid_settings

    app = create_bare_app(settings or read_settings())
    with app.app_context():
        try:
            schema.require_current_schema()
        except OperationalError as error:
            # Gunicorn stops altogether if a worker that it replaces fails to start. /readyz checks the schema too.
            log.error("Starting without the database: %s", summary_of(error))
        require_valid_settings()
        web.install(app)
    app.register_blueprint(designer.blueprint)
    return app


def create_bare_app(settings: Settings) -> Flask:
    """Everything but the pages, which a command does not need and should not wait for."""
    app = _Application("portal", root_path=str(assets.TEMPLATES.parent), static_folder=assets.STATIC)
    app.extensions["portal.settings"] = settings
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    # A template in the data folder takes the place of ours, which it can still extend as "portal/NAME".
    ours = FileSystemLoader(assets.TEMPLATES)
    theirs = FileSystemLoader(settings.data_dir / "templates", encoding="utf-8-sig")
    app.jinja_loader = ChoiceLoader([theirs, ours, PrefixLoader({"portal": ours})])
    plugins.load(settings.plugins)
    database.connect(app, settings)
    Babel(app, default_locale=settings.language).domain_instance = _Catalogues()
    app.jinja_env.policies["ext.i18n.trimmed"] = True
    app.jinja_env.globals["_"] = _translate
    return app


class _Templates(Environment):
    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """A plain dictionary: Jinja's ChainMap is walked key by key at each render, import and include."""
        return {**self.globals, **(d or {})}


class _Application(Flask):
    jinja_environment = _Templates

    def ensure_sync(self, func: Callable[..., Any]) -> Callable[..., Any]:
        """Nothing here is async, and Flask would inspect each view and hook at each request to find that out."""
        return func


class _Catalogues(Domain):  # type: ignore[misc]
    """Gives Flask-Babel the catalogues that Message uses, a site's own included."""

    def get_translations(self) -> gettext.NullTranslations:
        return _catalogue()


def _catalogue() -> gettext.NullTranslations:
    return i18n.catalogue(str(get_locale() or i18n.SOURCE_LANGUAGE))


@pass_eval_context
def _translate(context: EvalContext, message: str, /, **values: object) -> str:
    """Do what Jinja's own `_` does, without its five calls in between."""
    text = _catalogue().gettext(message)
    text = Markup(text) if context.autoescape else text
    return text % values if "%" in text else text
