"""The page on which a draft's texts are translated, side by side."""

from flask import request
from flask.typing import ResponseReturnValue

from portal.analysis.sentences import reader_for
from portal.designer.controls.texts import QuotingText
from portal.designer.difference import text_caption
from portal.designer.editing.document import YamlDocument
from portal.designer.editing.texts import every_text, missing_languages
from portal.designer.formulas.vocabulary import Vocabulary
from portal.designer.labels import key_labels
from portal.designer.panel import Panel
from portal.designer.views.editor import blueprint, designers, open_editor
from portal.web.language import current_language


@blueprint.route("/<key>/translations", methods=["GET", "POST"])
@designers
def translations(key: str) -> ResponseReturnValue:
    editor, language = open_editor(key), current_language()
    texts = {f"text{number}": found for number, found in enumerate(every_text(editor.data))}
    # A text that has just been translated is still on the page, and can be typed in again.
    shown = {
        name: (path, text)
        for name, (path, text) in texts.items()
        if (f"{name}.{language}" in request.form if request.form else "all" in request.args or missing_languages(text))
    }
    labels = key_labels()
    # A translation quotes what its original does, so there is nothing to pick.
    vocabulary = Vocabulary(reader_for(editor.workflow, language), ())
    controls = [
        QuotingText(
            name,
            len(str(text)) > 160,
            name=text_caption(editor.workflow, path, labels, language),
            is_needed=True,
            vocabulary=vocabulary,
        )
        for name, (path, text) in shown.items()
    ]
    panel = Panel(controls, {name: text for name, (_, text) in shown.items()})

    def save(document: YamlDocument, _: str) -> str:
        for name, text in panel.changes(editor.typed).items():
            document.put(shown[name][0], text)
        return editor.url("translations", all=request.args.get("all"))

    return editor.serve("translations", {"save": save}, panel=panel)
