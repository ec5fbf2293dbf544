"""The application, forms and one-line page that bare Flask and SpiffWorkflow share."""

import os

import sqlalchemy as sa
from flask import Flask
from flask_sqlalchemy import SQLAlchemy
from flask_wtf import FlaskForm
from jinja2 import DictLoader
from wtforms import IntegerField, StringField
from wtforms.validators import InputRequired, Length

from benchmarks.support.approval import TASKS

PAGE = """<!doctype html><h1>{{ title }}</h1><form method=post>
{% for f in form %}<p>{{ f.label }} {{ f() }} {{ f.errors|join }}{% endfor %}<button>Go</button></form>"""

app = Flask(__name__)
app.config.update(SECRET_KEY="benchmark", SQLALCHEMY_DATABASE_URI=os.environ["BENCHMARK_DATABASE"])
app.jinja_loader = DictLoader({"form.html": PAGE})
db = SQLAlchemy(app)
with app.app_context():
    engine = db.engine


def text():
    return StringField(validators=[InputRequired(), Length(max=150)])


class StartForm(FlaskForm):
    title = text()
    amount = IntegerField(validators=[InputRequired()])
    reason = text()


FORMS = {name: type(name, (FlaskForm,), {name: text()}) for name in TASKS}


def answers(form):
    return {name: value for name, value in form.data.items() if name != "csrf_token"}


def case_id_in(url):
    return int(url.rpartition("/")[2])


def setup():
    if engine.name == "sqlite":
        pragmas = "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON"
        sa.event.listen(engine, "connect", lambda connection, _: connection.executescript(pragmas))
    db.metadata.create_all(engine)
    return {}


def log_sql(log):
    sa.event.listen(engine, "before_cursor_execute", lambda connection, cursor, sql, *_: log.append(sql))
