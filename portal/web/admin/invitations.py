"""The pages on which staff invite a table's rows to a form, and see who has answered."""

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import gettext

from portal import current
from portal.answers.given_ahead import fields_for_cells, start_fields
from portal.errors import Refusal
from portal.i18n import languages
from portal.services.casework.linked_cases import readable_cases
from portal.services.invitations import campaigns, planning
from portal.services.paging import cut_page
from portal.services.workflows import Published, all_published
from portal.store import invitations as store
from portal.store.tables import StoredTable
from portal.web import parameters
from portal.web.admin.tables import editors, open_table
from portal.web.errors import status_of
from portal.web.replies import done
from portal.web.session import signed_in
from portal.web.tenancy import current_site

blueprint = Blueprint("invitations", __name__, url_prefix="/admin/tables/<name>/invitations")

PAGE = 50
_HAS_ANSWERED = {"yes": True, "no": False}


def _own_forms() -> dict[int, Published]:
    """Give the workflows whose every case they may operate, since an invitee's case may go to any team."""
    return {each.id: each for each in all_published(current_site()) if signed_in().may_on_all("operate", each.id)}


def _can_be_filled_in(form: Published) -> bool:
    return bool(start_fields(form.workflow)) and not form.workflow.schedule


@blueprint.get("")
@editors
def index(name: str) -> str:
    table, forms = open_table(name), _own_forms()
    sent = [each for each in store.campaigns_where(table.tenant_id, table_name=name) if each.workflow_id in forms]
    return render_template(
        "tables/invitations.html",
        table=table,
        forms_by_id=forms,
        offered=[each.workflow for each in forms.values() if _can_be_filled_in(each)],
        campaigns=sent,
        counts=store.counts_of([each.id for each in sent]),
        now=current.now(),
    )


@blueprint.route("/new", methods=["GET", "POST"])
@editors
def new(name: str) -> ResponseReturnValue:
    """Show who would be invited. The choices are in the address, so that sending takes those that were shown."""
    site, table, key = current_site(), open_table(name), request.args.get("workflow")
    form = next((each for each in _own_forms().values() if each.workflow.key == key), None)
    if not form or not _can_be_filled_in(form):
        return redirect(url_for(".index", name=name), 303)
    choices = plan = refusal = None
    try:
        choices = _read_choices(table, form)
        plan = planning.plan_campaign(site, table, form, choices)
        if request.method == "POST":
            sent = campaigns.send_campaign(site, name, form, choices, parameters.typed("shown"), signed_in().acting())
            return done(gettext("The invitations are on their way."), url_for(".show", name=name, number=sent.id))
    except Refusal as error:
        refusal = error
    context = {"columns": planning.columns_of(table), "questions": fields_for_cells(form.workflow), "refusal": refusal}
    page = render_template("tables/invite.html", table=table, form=form, choices=choices, plan=plan, **context)
    return page, status_of(refusal) if refusal else 200


def _read_choices(table: StoredTable, form: Published) -> planning.Choices:
    site, asked = current_site(), request.args
    if "address" not in asked:
        return planning.suggest_choices(site, table, form)
    return planning.Choices(
        asked["address"],
        {name: column for name in fields_for_cells(form.workflow) if (column := asked.get(f"fill.{name}"))},
        asked["language"] if asked.get("language") in languages() else site.language,
        parameters.day("last_day"),
        asks_again="again" in asked,
    )


@blueprint.route("/<int:number>", methods=["GET", "POST"])
@editors
def show(name: str, number: int) -> ResponseReturnValue:
    site, table, staff = current_site(), open_table(name), signed_in()
    campaign = next((each for each in store.campaigns_where(site.id, table_name=name) if each.id == number), None)
    if not campaign or not (form := _own_forms().get(campaign.workflow_id)):
        abort(404)
    if request.method == "POST":
        return _change(campaign, form)
    has_answered = _HAS_ANSWERED.get(request.args.get("answered", ""))
    found = store.invitees_of(number, has_answered, parameters.number("after") or 0, PAGE + 1)
    invitees, following = cut_page(found, PAGE, lambda each: each.id)
    return render_template(
        "tables/campaign.html",
        table=table,
        form=form,
        campaign=campaign,
        is_open=campaign.expires_at > current.now(),
        counts=store.counts_of([number])[number],
        invitees=invitees,
        following=following,
        cases=readable_cases(filter(None, (each.case_id for each in invitees)), staff.reach("read")),
        undelivered=campaigns.undelivered(site, list(invitees)),
    )


def _change(campaign: store.Campaign, form: Published) -> ResponseReturnValue:
    site, actor = current_site(), signed_in().acting()
    back = url_for(".show", name=campaign.table_name, number=campaign.id)
    if "withdraw" in request.form:
        campaigns.withdraw(site, campaign, form, actor)
        return done(gettext("The invitations are withdrawn. Their links no longer work."), back)
    if campaigns.remind(site, campaign, form, parameters.number("round") or 0, actor):
        return done(gettext("The reminders are on their way."), back)
    return done(gettext("A reminder has just been sent, or the invitations have ended."), back, "warning")
