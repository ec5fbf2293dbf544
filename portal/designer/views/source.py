"""The page on which a draft is edited as text, and Undo, which brings back its earlier text."""

from flask import Response, abort, redirect, request
from flask.typing import ResponseReturnValue
from flask_babel import gettext

from portal.designer import drafts
from portal.designer.review import NeedsConfirmation, require_confirmation
from portal.designer.views.editor import blueprint, designers, newest_editor
from portal.errors import Refusal, Stale
from portal.i18n import Message
from portal.web.replies import done
from portal.web.session import signed_in
from portal.web.tenancy import current_site
from portal.workflow.source import decode


@blueprint.route("/<key>/source", methods=["GET", "POST"])
@designers
def source(key: str) -> ResponseReturnValue:
    """Edit the draft as text. It may be saved with errors, on the way from one right state to the next."""
    editor = newest_editor(key)
    if "download" in request.args:
        attachment = {"Content-Disposition": f'attachment; filename="{editor.draft.key}.yaml"'}
        return Response(editor.draft.source, mimetype="application/yaml", headers=attachment)
    if request.method == "POST":
        try:
            text = decode(request.form["source"])
        except Refusal as refusal:
            editor.refusal = refusal
        else:
            editor.save(text)
            editor.say_saved()
            return redirect(editor.url("forms" if request.args.get("then") == "forms" else "source"), 303)
    return editor.render("source")


@blueprint.post("/<key>/undo")
@designers
def undo(key: str) -> ResponseReturnValue:
    editor = newest_editor(key)  # first, so that an outsider gets a 404 whatever they send
    page = request.form.get("page", "")
    tabs = ("forms", "steps", "documents", "settings", "translations", "source", "trial", "publish", "history")
    if page not in (*tabs, "archive"):
        abort(400)
    back, seen = editor.url(page, step=request.form.get("step") or None), request.form.get("_base", "")
    earlier, author = drafts.last_change(editor.draft) or (None, None)
    try:
        if seen == editor.draft.digest and author and author != signed_in().email:
            loss = Message("The last change was made by %(name)s. It would be discarded.", name=author)
            require_confirmation([loss], request.form.get("_confirmed"))
        drafts.undo(current_site(), signed_in(), key, seen)
    except NeedsConfirmation as asking:
        return editor.ask(asking, earlier, back=back)
    except Stale:
        return done(gettext("Nothing was undone, since the draft had changed. Here it is now."), back, "warning")
    return done(gettext("The last change was undone."), back)
