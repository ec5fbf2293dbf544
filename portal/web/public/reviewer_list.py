"""A reviewer's list of tasks, reached by a link of its own."""

from flask import Blueprint, abort, flash, make_response, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import gettext

from portal.links import Purpose
from portal.services import reviewer_lists, submissions, tasks
from portal.services.batches.running import recent_batches
from portal.services.batches.ticks import TaskHolder
from portal.services.case_links import read_link
from portal.services.rate_limits import MAIL_REQUESTS
from portal.web import access, batches, interrupted, parameters
from portal.web.abuse import limit_client
from portal.web.answering import answer
from portal.web.language import current_language
from portal.web.session import signed_in_address
from portal.web.tenancy import current_site

blueprint = Blueprint("reviewer_list", __name__)


@blueprint.route("/t/<link>/list", methods=["GET", "POST"])
@access.link_holder
def offer(link: str) -> ResponseReturnValue:
    site = current_site()
    assignment = tasks.open_link(site, read_link(site, Purpose.TASK, link))
    reviewer_lists.reviewer_of(assignment)
    if request.method != "POST":
        return render_template("public/reviewer_list_offer.html", link=link)
    limit_client(MAIL_REQUESTS)
    reviewer_lists.mail_list_link(assignment, current_language())
    return redirect(url_for("fresh_links.sent"), 303)


@blueprint.get("/l/<link>")
@access.link_holder
def index(link: str) -> str:
    holder = _holder(link)
    listed = reviewer_lists.open_tasks_of(holder.site, holder.email)
    groups: dict[tuple[int, str], list[tasks.Assignment]] = {}
    for each in listed:
        groups.setdefault((each.version.workflow_id, each.step.name), []).append(each)
    rows = [each for group in groups.values() for each in group]
    place = parameters.number("next")
    return render_template(
        "public/reviewer_list.html",
        pages=_pages(link, holder),
        link=link,
        groups=list(groups.values()),
        is_cut=len(listed) == reviewer_lists.MOST_LISTED,
        rows=rows,
        next_place=(place if place < len(rows) else 0) if rows and place is not None else None,
        batches=recent_batches(holder),
    )


@blueprint.route("/l/<link>/<reference>/<int:number>", methods=["GET", "POST"])
@blueprint.route("/l/<link>/<reference>/<int:number>/<int:place>", methods=["GET", "POST"])
@access.link_holder
@access.checks_csrf_itself
def task(link: str, reference: str, number: int, place: int = 0) -> ResponseReturnValue:
    """Serve a task. `place` is its row in the list, which the next task has once this one is answered."""
    holder = _holder(link)

    def back_to_list(submitted: submissions.Submitted) -> str:
        if not submitted.is_repeat:
            flash(gettext("Your answer on case %(reference)s is recorded.", reference=reference), "success")
        return url_for(".index", link=link, next=place)

    assignment = reviewer_lists.open_task(holder.site, holder.email, reference, number, holder.signed_in)
    return answer(assignment, back_to_list, list_url=url_for(".index", link=link))


@blueprint.post("/l/<link>/batches")
@access.link_holder
def new_batch(link: str) -> ResponseReturnValue:
    return batches.answer_together(_pages(link, _holder(link)))


@blueprint.route("/l/<link>/batches/<int:batch_id>", methods=["GET", "POST"])
@access.link_holder
def batch(link: str, batch_id: int) -> ResponseReturnValue:
    return batches.show_batch(_pages(link, _holder(link)), batch_id)


def _holder(link: str) -> TaskHolder:
    site = current_site()
    if not (address := reviewer_lists.address_of(site, read_link(site, Purpose.REVIEWER_LIST, link))):
        typed = interrupted.typed_texts(request.form.items(multi=True)) if interrupted.is_answering() else []
        abort(make_response(render_template("public/reviewer_list_ended.html", texts=typed), 410))
    return TaskHolder(site, address, signed_in=signed_in_address())


def _pages(link: str, holder: TaskHolder) -> batches.BatchPages:
    return batches.BatchPages(
        holder,
        "batches/public_layout.html",
        url_for(".index", link=link),
        lambda reference, number: url_for(".task", link=link, reference=reference, number=number),
        lambda batch_id: url_for(".batch", link=link, batch_id=batch_id),
    )
