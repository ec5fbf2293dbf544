"""The list of workflows, and the ways to begin one."""

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from portal.designer import drafts, library, starting
from portal.designer.controls.texts import TextInputs
from portal.designer.panel import Panel
from portal.designer.views.editor import blueprint, designers, newest_editor, tidied
from portal.errors import Refusal
from portal.i18n import Message, fold
from portal.loader.archives import ARCHIVE_BYTES
from portal.web import access
from portal.web.language import current_language
from portal.web.menu import add_to_menu
from portal.web.session import signed_in
from portal.web.tenancy import current_site

add_to_menu("designer.index", Message("Designer"), 50)

_TITLE = Panel([TextInputs("title", is_needed=True)], {})


@blueprint.route("", methods=["GET", "POST"])
@designers
@access.takes_up_to(ARCHIVE_BYTES)
def index() -> ResponseReturnValue:
    refusal = None
    if request.method == "POST":
        try:
            return redirect(url_for(".forms", key=_start()), 303)
        except starting.WouldReplace as asking:
            editor = newest_editor(asking.key)
            return editor.ask(asking, asking.source, action=editor.url("source", then="forms"))
        except Refusal as refused:
            refusal = refused
    listed = drafts.drafts_for(current_site(), signed_in())
    page = render_template(
        "designer/index.html",
        drafts=sorted(listed, key=lambda draft: fold(draft.title(current_language()))),
        examples=[(each, library.summary_of(each, current_language())) for each in library.examples().values()],
        title_rows=_TITLE.rows(tidied(request.form)),
        refusal=refusal,
    )
    return page, 422 if refusal else 200


def _start() -> str:
    site, staff = current_site(), signed_in()
    match request.form.get("_do"):
        case "example":
            return starting.start_from_example(site, staff, request.form.get("example", ""))
        case "file":
            if not (upload := request.files.get("file")):
                raise Refusal(Message("Choose a file."))
            return starting.start_from_file(site, staff, upload.filename or "", upload.read())
    return starting.start_blank(site, staff, _TITLE.filled(tidied(request.form))["title"])
