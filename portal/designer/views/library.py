"""The shipped procedures, shown before they are copied."""

from flask import abort, render_template
from flask.typing import ResponseReturnValue

from portal.analysis.diagram import lay_out
from portal.designer import library
from portal.designer.needs import needs_of
from portal.designer.views.editor import blueprint, designers
from portal.designer.views.forms import serve_preview, takes_files
from portal.i18n import languages
from portal.loader.files import file_names
from portal.web.language import current_language
from portal.web.tenancy import current_site


# No workflow's key begins with an underscore.
@blueprint.get("/_examples/<name>")
@designers
def example(name: str) -> ResponseReturnValue:
    workflow, language = library.find_example(name), current_language()
    return render_template(
        "designer/example.html",
        example=workflow,
        summary=library.summary_of(workflow, language),
        diagram=lay_out(workflow, language),
        files=file_names(workflow),
        needs=needs_of(current_site(), workflow),
    )


@blueprint.route("/_examples/<name>/form/<language>", methods=["GET", "POST"])
@designers
@takes_files
def example_form(name: str, language: str) -> ResponseReturnValue:
    workflow = library.find_example(name)
    return serve_preview(workflow, workflow.start, language) if language in languages() else abort(404)
