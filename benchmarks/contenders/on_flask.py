"""The floor: Flask, Flask-WTF and Flask-SQLAlchemy with no engine. A POST is one guarded UPDATE and one INSERT."""

import sqlalchemy as sa
from flask import abort, redirect, render_template

from benchmarks.contenders.minimal import FORMS, StartForm, answers, app, case_id_in, db, log_sql, setup

__all__ = ["START_URL", "app", "log_sql", "open_tasks", "result", "setup"]

START_URL = "/start"
STEPS = {"review_0": (1, 0), "review_1": (2, 0), "confirm": (4, 3)}  # its own bit, and the bits that it needs


class Case(db.Model):
    __tablename__ = "cases"
    id = sa.Column(sa.Integer, primary_key=True)
    title = sa.Column(sa.String(150), nullable=False)
    done = sa.Column(sa.Integer, nullable=False, default=0)


class Answer(db.Model):
    id = sa.Column(sa.Integer, primary_key=True)
    case_id = sa.Column(sa.ForeignKey("cases.id"), nullable=False, index=True)
    data = sa.Column(sa.JSON, nullable=False)


def save_answer(case_id, form):
    db.session.add(Answer(case_id=case_id, data=answers(form)))
    db.session.commit()
    return redirect(f"/case/{case_id}")


@app.route(START_URL, methods=["GET", "POST"])
def start():
    form = StartForm()
    if not form.validate_on_submit():
        return render_template("form.html", form=form, title="Start")
    case = Case(title=form.title.data)
    db.session.add(case)
    db.session.flush()
    return save_answer(case.id, form)


@app.route("/case/<int:case_id>/<any(review_0, review_1, confirm):name>", methods=["GET", "POST"])
def step(case_id, name):
    bit, needs = STEPS[name]
    is_open = (Case.id == case_id) & (Case.done.bitwise_and(bit | needs) == needs)
    form = FORMS[name]()
    if not form.validate_on_submit():
        case = db.first_or_404(sa.select(Case).where(is_open))
        return render_template("form.html", form=form, title=case.title)
    update = sa.update(Case).where(is_open).values(done=Case.done + bit)
    if not db.session.execute(update, execution_options={"synchronize_session": False}).rowcount:
        abort(409)
    return save_answer(case_id, form)


def open_tasks(url):
    with app.app_context():
        done = db.session.get(Case, case_id_in(url)).done
    return [(name, f"{url}/{name}") for name, (bit, needs) in STEPS.items() if done & (bit | needs) == needs]


def result(url):
    with app.app_context():
        given = db.session.scalars(sa.select(Answer.data).filter_by(case_id=case_id_in(url))).all()
        is_complete = db.session.get(Case, case_id_in(url)).done == 7
    return {name: value for answer in given for name, value in answer.items()} if is_complete else None
