"""The pages about a draft as a whole: its settings, its translations, its source, and Undo."""

from flask import Response, abort, redirect, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import gettext

from portal.designer import drafts, starting
from portal.designer.controls import Words
from portal.designer.difference import text_caption
from portal.designer.editing.document import Document
from portal.designer.editing.texts import every_text, missing_languages
from portal.designer.panel import Panel
from portal.designer.views.desk import Desk, blueprint, designers, newest_desk, open_desk
from portal.errors import Refusal
from portal.web.language import current_language
from portal.web.replies import done
from portal.web.session import signed_in
from portal.web.tenancy import current_site
from portal.workflow.source import decode


@blueprint.route("/<key>/settings", methods=["GET", "POST"])
@designers
def settings(key: str) -> ResponseReturnValue:
    desk = open_desk(key)
    if request.form.get("_do") in ("readdress", "delete"):
        return _change_unpublished(desk)
    panel = desk.panels.settings(desk.data)

    def save(document: Document, _: str) -> str:
        for name, value in panel.changes(desk.typed).items():
            if value is None:
                document.remove((name,))
            else:
                document.put((name,), value, after="start")
        return desk.url("settings")

    return desk.serve("settings", {"save": save}, panel=panel)


def _change_unpublished(desk: Desk) -> ResponseReturnValue:
    site, key, seen = desk.draft.site, desk.draft.key, desk.draft.digest
    try:
        if request.form["_do"] == "readdress":
            key = starting.change_key(site, signed_in(), key, seen, desk.typed.get("key", ""))
            return redirect(url_for(".settings", key=key), 303)
        drafts.delete_unpublished(site, signed_in(), key, seen)
    except Refusal as refusal:
        desk.refusal = refusal
        return desk.render("settings", panel=desk.panels.settings(desk.data))
    return done(gettext("The draft was deleted."), url_for(".index"))


@blueprint.route("/<key>/translations", methods=["GET", "POST"])
@designers
def translations(key: str) -> ResponseReturnValue:
    desk, language = open_desk(key), current_language()
    texts = {f"text{number}": found for number, found in enumerate(every_text(desk.data))}
    # A text that has just been translated is still on the page, and can be typed in again.
    shown = {
        name: (path, text)
        for name, (path, text) in texts.items()
        if (f"{name}.{language}" in request.form if request.form else "all" in request.args or missing_languages(text))
    }
    controls = [
        Words(name, len(str(text)) > 160, name=text_caption(desk.workflow, path, language), is_needed=True)
        for name, (path, text) in shown.items()
    ]
    panel = Panel(controls, {name: text for name, (_, text) in shown.items()})

    def save(document: Document, _: str) -> str:
        for name, text in panel.changes(desk.typed).items():
            document.put(shown[name][0], text)
        return desk.url("translations", all=request.args.get("all"))

    return desk.serve("translations", {"save": save}, panel=panel)


@blueprint.route("/<key>/source", methods=["GET", "POST"])
@designers
def source(key: str) -> ResponseReturnValue:
    """A draft may be saved with errors here: that is how it is on the way from one right state to the next."""
    desk = newest_desk(key)
    if "download" in request.args:
        attachment = {"Content-Disposition": f'attachment; filename="{desk.draft.key}.yaml"'}
        return Response(desk.draft.source, mimetype="application/yaml", headers=attachment)
    if request.method == "POST":
        try:
            text = decode(request.form["source"])
        except Refusal as refusal:
            desk.refusal = refusal
        else:
            desk.save(text)
            return redirect(desk.url("forms" if request.form.get("_do") == "resolve" else "source"), 303)
    return desk.render("source")


@blueprint.post("/<key>/undo")
@designers
def undo(key: str) -> ResponseReturnValue:
    newest_desk(key)  # first, so that an outsider gets a 404 whatever they send
    page = request.form.get("page", "")
    if page not in ("forms", "steps", "settings", "translations", "source", "trial", "publish", "history"):
        abort(400)
    drafts.undo(current_site(), signed_in(), key, request.form.get("_base", ""))
    return done(
        gettext("The last change was undone."), url_for(f".{page}", key=key, step=request.form.get("step") or None)
    )
