"""The page of a draft's documents: their Word files and pictures, and how each looks."""

from flask import abort, request
from flask.typing import ResponseReturnValue
from flask_babel import gettext

from portal.delivery.mail import Attachment
from portal.designer import draft_files, drafts
from portal.designer.specimens import specimen
from portal.designer.views.editor import Editor, blueprint, designers, newest_editor, open_editor
from portal.errors import Refusal
from portal.i18n import Message, languages
from portal.services.rate_limits import PDFS
from portal.services.workflow_files import files_of, missing_programs
from portal.web import access
from portal.web.abuse import limit_client
from portal.web.downloads import send_attachment
from portal.web.language import current_language
from portal.web.replies import done
from portal.workflow.files import FILE_BYTES


@blueprint.route("/<key>/documents", methods=["GET", "POST"])
@designers
@access.takes_up_to(4 * FILE_BYTES)  # so that a file that is too large gets a clear refusal
def documents(key: str) -> ResponseReturnValue:
    editor = open_editor(key)
    steps = [step for step in editor.workflow.steps.values() if step.work.document]
    if request.method == "POST":
        try:
            editor.save(_with_upload(editor))
            return done(gettext("The file is in the draft."), editor.url("documents"))
        except drafts.Overlap:
            raise
        except Refusal as refusal:
            editor.refusal = refusal
    return editor.render(
        "documents",
        listed=[(step, draft_files.list_files(editor.draft, step)) for step in steps],
        lacking=list(missing_programs(editor.workflow)),
    )


def _with_upload(editor: Editor) -> str:
    if not (upload := request.files.get("file")):
        raise Refusal(Message("Choose a file."))
    content = upload.read(FILE_BYTES + 1)
    if name := request.form.get("name"):
        return draft_files.with_file(editor.draft, name, content)
    step = editor.workflow.steps.get(request.form.get("step", "")) or abort(400)
    return draft_files.with_template(editor.draft, step, upload.filename or "", content)


@blueprint.get("/<key>/documents/file")
@designers
def document_file(key: str) -> ResponseReturnValue:
    draft, name = newest_editor(key).draft, request.args.get("name", "")
    content = files_of(draft.site.id, draft.source).get(name) or abort(404)
    return send_attachment(Attachment(name.rpartition("/")[2], "application/octet-stream", content))


@blueprint.get("/<key>/specimens/<step>")
@designers
def document_specimen(key: str, step: str) -> ResponseReturnValue:
    editor, language = newest_editor(key), request.args.get("in", "")
    limit_client(PDFS)
    language = language if language in languages() else current_language()
    return send_attachment(specimen(editor.draft.site, editor.workflow, step, language))
