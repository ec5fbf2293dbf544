"""SpiffWorkflow has no storage and no pages, so it runs behind minimal views, with its state in one locked row."""

import sqlalchemy as sa
from flask import abort, redirect, render_template
from SpiffWorkflow import TaskState
from SpiffWorkflow.bpmn import BpmnWorkflow
from SpiffWorkflow.bpmn.parser import BpmnParser
from SpiffWorkflow.bpmn.serializer import BpmnWorkflowSerializer

from benchmarks.contenders.minimal import FORMS, StartForm, answers, app, case_id_in, db, log_sql, setup

__all__ = ["START_URL", "app", "log_sql", "open_tasks", "result", "setup"]

START_URL = "/start"
NODES = {
    "begin": ("startEvent", ["split"]),
    "split": ("parallelGateway", ["review_0", "review_1"]),
    "review_0": ("userTask", ["join"]),
    "review_1": ("userTask", ["join"]),
    "join": ("parallelGateway", ["confirm"]),
    "confirm": ("userTask", ["finish"]),
    "finish": ("endEvent", []),
}


def build_spec():
    parser = BpmnParser()
    parser.add_bpmn_str(
        '<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL"><process id="approval" isExecutable="true">'
        + "".join(f'<{kind} id="{name}"/>' for name, (kind, _) in NODES.items())
        + "".join(
            f'<sequenceFlow id="{name}-{target}" sourceRef="{name}" targetRef="{target}"/>'
            for name, (_, targets) in NODES.items()
            for target in targets
        )
        + "</process></definitions>"
    )
    return parser.get_spec("approval")


SPEC = build_spec()
serializer = BpmnWorkflowSerializer()
cases = db.Table(
    "cases",
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("version", sa.Integer, nullable=False, default=0),
    sa.Column("state", sa.Text, nullable=False),
)


def load(case_id, lock=False):
    # A write takes the lock on SQLite and on PostgreSQL alike.
    query = cases.update().values(version=cases.c.version).returning(cases) if lock else cases.select()
    row = db.session.execute(query.where(cases.c.id == case_id)).first() or abort(404)
    return serializer.deserialize_json(row.state)


@app.route(START_URL, methods=["GET", "POST"])
def start():
    form = StartForm()
    if not form.validate_on_submit():
        return render_template("form.html", form=form, title="Start")
    workflow = BpmnWorkflow(SPEC)
    workflow.get_next_task(state=TaskState.READY).data.update(answers(form))
    workflow.do_engine_steps()
    inserted = db.session.execute(cases.insert().values(state=serializer.serialize_json(workflow)))
    db.session.commit()
    return redirect(f"/case/{inserted.inserted_primary_key[0]}")


@app.route("/case/<int:case_id>/<name>", methods=["GET", "POST"])
def step(case_id, name):
    form = (FORMS.get(name) or abort(404))()
    is_valid = form.validate_on_submit()
    workflow = load(case_id, lock=is_valid)
    task = workflow.get_next_task(state=TaskState.READY, spec_name=name) or abort(409)
    if not is_valid:
        return render_template("form.html", form=form, title=task.data["title"])
    task.data.update(answers(form))
    task.run()
    workflow.do_engine_steps()
    db.session.execute(cases.update().where(cases.c.id == case_id).values(state=serializer.serialize_json(workflow)))
    db.session.commit()
    return redirect(f"/case/{case_id}")


def open_tasks(url):
    with app.app_context():
        tasks = load(case_id_in(url)).get_tasks(state=TaskState.READY, manual=True)
    return [(task.task_spec.name, f"{url}/{task.task_spec.name}") for task in tasks]


def result(url):
    with app.app_context():
        workflow = load(case_id_in(url))
    done = workflow.get_tasks(state=TaskState.COMPLETED)
    return {name: value for task in done for name, value in task.data.items()} if workflow.is_completed() else None
