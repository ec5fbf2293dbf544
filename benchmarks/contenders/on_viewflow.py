"""Viewflow with its own views, templates and sign-in, and with locking on.

Tasks are assigned as they are made, which spares it a request for each.
"""

import re

import benchmarks.contenders.django_site  # noqa: F401

# isort: split
from django.contrib.auth.models import User
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application
from django.db import connection
from django.test import Client
from django.urls import path
from viewflow import jsonstore, this
from viewflow.urls import Application, Site
from viewflow.workflow import flow, lock
from viewflow.workflow.flow import FlowViewset, views
from viewflow.workflow.models import Process, Task

USER = User(pk=1, username="reviewer", is_superuser=True)


class Approval(Process):
    title = jsonstore.CharField(max_length=150)
    amount = jsonstore.IntegerField()
    reason = jsonstore.CharField(max_length=150)
    review_0 = jsonstore.CharField(max_length=150)
    review_1 = jsonstore.CharField(max_length=150)
    confirm = jsonstore.CharField(max_length=150)

    class Meta:
        proxy = True
        app_label = "viewflow"  # so that it needs no migration of its own


def task(field):
    return flow.View(views.UpdateProcessView.as_view(fields=[field])).Assign(lambda activation: USER)


class ApprovalFlow(flow.Flow):
    process_class = Approval
    lock_impl = lock.select_for_update_lock

    start = flow.Start(views.CreateProcessView.as_view(fields=["title", "amount", "reason"])).Next(this.split)
    split = flow.Split().Next(this.review_0).Next(this.review_1)
    review_0 = task("review_0").Next(this.join)
    review_1 = task("review_1").Next(this.join)
    join = flow.Join().Next(this.confirm)
    confirm = task("confirm").Next(this.end)
    end = flow.End()


urlpatterns = [path("", Site(viewsets=[Application(app_name="portal", viewsets=[FlowViewset(ApprovalFlow)])]).urls)]
app = get_wsgi_application()
START_URL = ApprovalFlow.start.reverse("execute")


def setup():
    call_command("migrate", verbosity=0)
    USER.save()
    client = Client()
    client.force_login(USER)
    return {name: morsel.value for name, morsel in client.cookies.items()}


def log_sql(log):
    connection.execute_wrappers.append(lambda execute, sql, *rest: log.append(sql) or execute(sql, *rest))


def _process_id(url):
    return int(re.search(r"\d+", url)[0])


def open_tasks(url):
    tasks = Task.objects.filter(process=_process_id(url), status="ASSIGNED").order_by("pk")
    return [(each.flow_task.name, each.flow_task.reverse("execute", args=[each.process_id, each.pk])) for each in tasks]


def result(url):
    process = Approval.objects.get(pk=_process_id(url))
    return process.data if process.status == "DONE" else None
