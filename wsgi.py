"""The entry point for any WSGI server: `gunicorn wsgi:app`. Run `portal init` first."""

from portal.app import create_app
from portal.logs import configure_logging
from portal.sweeps.background import start_once_serving

configure_logging()
app = create_app()
start_once_serving(app)
