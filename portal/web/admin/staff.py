"""Staff, their roles, and the rights of roles on workflows."""

from functools import partial
from typing import Any

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import gettext
from werkzeug import Response

from portal.errors import Refusal
from portal.i18n import Message
from portal.services.edits import Values
from portal.services.identity import accounts, preferences, rights, second_factor
from portal.services.identity.staff import AddressTaken, account_of, find_account
from portal.web import access
from portal.web.account.absence import absence_values, save_absence
from portal.web.edits import save_edit
from portal.web.menu import add_to_menu
from portal.web.replies import done, refused
from portal.web.session import signed_in
from portal.web.tenancy import current_site

blueprint = Blueprint("staff", __name__, url_prefix="/admin/staff")
blueprint.add_app_template_global(rights.role_patterns)
add_to_menu("staff.index", Message("Staff"), 70)

PAGE = 100


def _typed_roles() -> list[str]:
    return [*request.form.getlist("roles"), request.form.get("new_role", "")]


def _member(user_id: int) -> dict[str, Any]:
    site = current_site()
    user = find_account(site, user_id)
    return {
        "user": user,
        "stored_absence": absence_values(user),
        "held": accounts.roles_of(user),
        "roles": rights.known_roles(site),
        "colleagues": preferences.possible_stand_ins(site, user),
    }


def _back_to(user_id: int, words: str) -> Response:
    return done(words, url_for(".member", user_id=user_id))


@blueprint.get("")
@access.admin
def index() -> str:
    found = accounts.staff_list(current_site(), request.args.get("after", ""), PAGE + 1)
    return render_template("people/index.html", members=found[:PAGE], has_more=len(found) > PAGE)


@blueprint.route("/new", methods=["GET", "POST"])
@access.admin
def invite() -> ResponseReturnValue:
    site, typed = current_site(), request.form
    if request.method != "POST":
        return render_template("people/invite.html", roles=rights.known_roles(site))
    try:
        user_id = accounts.invite(
            site, typed.get("email", ""), typed.get("name", ""), _typed_roles(), signed_in().acting()
        )
    except AddressTaken:
        # This is also the way to an applicant's account, which the list leaves out.
        taken = gettext("This address already has an account. You can change its roles here.")
        return done(taken, url_for(".member", user_id=account_of(site, typed["email"]).id), "warning")
    except Refusal as refusal:
        return refused("people/invite.html", refusal, roles=rights.known_roles(site))
    return _back_to(user_id, gettext("The invitation is on its way."))


@blueprint.route("/<int:user_id>", methods=["GET", "POST"])
@access.admin
def member(user_id: int) -> ResponseReturnValue:
    if request.method != "POST":
        return render_template("people/member.html", **_member(user_id))
    site, actor = current_site(), signed_in().acting()
    try:
        save_edit(
            lambda: {"roles": list(accounts.roles_of(find_account(site, user_id)))},
            lambda: accounts.set_roles(site, user_id, _typed_roles(), actor, request.form.getlist("seen")),
        )
    except Refusal as refusal:
        return refused("people/member.html", refusal, **_member(user_id))
    return _back_to(user_id, gettext("The roles are saved."))


@blueprint.post("/<int:user_id>/<any(disable, enable, invitation, 'two-step-off', absence):change>")
@access.admin
def change(user_id: int, change: str) -> ResponseReturnValue:
    site, actor = current_site(), signed_in().acting()
    user = find_account(site, user_id)
    try:
        match change:
            case "disable" | "enable":
                accounts.set_disabled(site, user_id, change == "disable", actor)
            case "invitation":
                accounts.send_invitation(site, user_id, actor)
                return _back_to(user_id, gettext("The invitation is on its way."))
            case "two-step-off":
                second_factor.turn_off(site, user, actor)
            case "absence":
                save_absence(user_id)
    except Refusal as refusal:
        return refused("people/member.html", refusal, **_member(user_id))
    return _back_to(user_id, gettext("The account is updated."))


@blueprint.route("/two-step", methods=["GET", "POST"])
@access.admin
def two_step() -> ResponseReturnValue:
    if request.method != "POST":
        return render_template("people/two_step.html")
    try:
        second_factor.set_required(current_site(), request.form["required"] != "off", signed_in().acting(), signed_in())
    except Refusal as refusal:
        return refused("people/two_step.html", refusal)
    return done(gettext("Your choices are saved."), url_for(".two_step"))


@blueprint.get("/rights")
@access.admin
def roles() -> str:
    site = current_site()
    return render_template("people/roles.html", roles=rights.known_roles(site), all_grants=rights.all_grants(site))


@blueprint.route("/rights/<key>", methods=["GET", "POST"])
@access.admin
def grants(key: str) -> ResponseReturnValue:
    site = current_site()

    def stored() -> Values:
        return rights.grants_on(site, key).roles_by_right

    def context() -> dict[str, Any]:
        return {"grants": rights.grants_on(site, key), "roles": rights.known_roles(site)}

    if request.method != "POST":
        return render_template("people/grants.html", **context())
    typed = {right: request.form.getlist(right) for right in rights.RIGHTS}
    try:
        save_edit(
            stored, partial(rights.set_grants, site, key, typed, request.form.get("seen", ""), signed_in().acting())
        )
    except Refusal as refusal:
        return refused("people/grants.html", refusal, **context())
    return done(gettext("The rights are saved."), url_for(".roles"))
