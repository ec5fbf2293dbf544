"""The page of a draft's settings, where one that was never published can also be renamed or deleted."""

from flask import redirect, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import gettext

from portal.designer import drafts, starting
from portal.designer.editing.document import YamlDocument
from portal.designer.views.editor import Editor, blueprint, designers, open_editor
from portal.designer.views.parts import serve_part
from portal.errors import Refusal
from portal.i18n import Message
from portal.loader.settings import SETTING_KEYS
from portal.web.replies import done
from portal.web.session import signed_in


@blueprint.route("/<key>/settings", methods=["GET", "POST"])
@designers
def settings(key: str) -> ResponseReturnValue:
    editor = open_editor(key)
    if request.method == "POST" and request.form.get("_do") in ("readdress", "delete"):
        return _change_unpublished(editor)
    if "part" in request.args:
        panels = editor.panels.outside_steps
        return serve_part(editor, panels, panels.first_step, (), SETTING_KEYS, Message("Settings"))
    panel = editor.panels.settings(editor.data)

    def save(document: YamlDocument, _: str) -> str:
        for name, value in panel.changes(editor.typed).items():
            if value is None:
                document.remove((name,))
            else:
                document.put((name,), value, after="start")
        return editor.url("settings")

    return editor.serve("settings", {"save": save}, panel=panel)


def _change_unpublished(editor: Editor) -> ResponseReturnValue:
    site, key, seen = editor.draft.site, editor.draft.key, editor.draft.digest
    try:
        if request.form["_do"] == "readdress":
            key = starting.change_key(site, signed_in(), key, seen, editor.typed.get("key", ""))
            return redirect(url_for(".settings", key=key), 303)
        drafts.delete_unpublished(site, signed_in(), key, seen)
    except Refusal as refusal:
        editor.refusal = refusal
        return editor.render("settings", panel=editor.panels.settings(editor.data))
    return done(gettext("The draft was deleted."), url_for(".index"))
