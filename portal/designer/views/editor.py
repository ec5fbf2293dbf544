"""What the pages about one draft share: opening it, and making a change."""

import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NoReturn

from flask import Blueprint, abort, flash, jsonify, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_babel import gettext

from portal.caching import cached_property
from portal.designer import drafts
from portal.designer.difference import changed_lines, changes_between
from portal.designer.editing.document import YamlDocument
from portal.designer.editing.only_if import retitle_gates
from portal.designer.editing.outline import Data
from portal.designer.findings import Findings, findings_of
from portal.designer.glossary import Glossary
from portal.designer.panel import Panel, PanelRow, folds_of
from portal.designer.panels import Panels
from portal.designer.parts import VALUE
from portal.designer.review import NeedsConfirmation, Review, require_confirmation
from portal.designer.rewording import in_clerks_words
from portal.designer.site_names import SiteNames
from portal.designer.validation import validate
from portal.errors import Refusal, Stale
from portal.i18n import Message
from portal.services.identity.staff import roles_in_use
from portal.web import access
from portal.web.errors import status_of
from portal.web.language import current_language, language_choices
from portal.web.session import signed_in
from portal.web.tenancy import current_site
from portal.workflow.model import Step, Workflow
from portal.workflow.renames import Name, note_rename

blueprint = Blueprint("designer", __name__, url_prefix="/admin/design")
designers = access.right("design")

_NOT_SENT_AGAIN = ("_confirmed", "_autosave")

# Changes the document, given what follows the colon of the button's value. Returns the address to go to.
Action = Callable[[YamlDocument, str], str]


@dataclass
class Editor:
    draft: drafts.Draft
    refusal: Refusal | None = None
    is_redrawing: bool = False  # a choice in a formula has opened further menus, and nothing is saved yet
    losses: list[Message] = field(default_factory=list)  # what the action would discard, besides what a review finds
    rearranged: str | None = None  # the step whose questions the action moves
    renamed: tuple[Name, Name] | None = None

    @property
    def workflow(self) -> Workflow:
        return self.draft.validation.workflow or self._go_to_source()

    @property
    def data(self) -> Data:
        return self.document().get()

    def document(self) -> YamlDocument:
        return self._go_to_source() if self.draft.validation.errors else self.draft.validation.document()

    def _go_to_source(self) -> NoReturn:
        """Redirect to the source: a draft with errors can only be worked on as text."""
        abort(redirect(self.url("source"), 303))

    @cached_property
    def panels(self) -> Panels:
        return Panels(self.workflow, current_language(), self.site_names)

    @cached_property
    def site_names(self) -> SiteNames:
        return SiteNames(self.draft.site, signed_in(), current_language())

    @cached_property
    def findings(self) -> Findings | None:
        return findings_of(self.draft, current_language(), patiently="checked" in request.args)

    @cached_property
    def typed(self) -> dict[str, str]:
        return tidied(request.form)

    def step(self, name: str | None) -> Step:
        """Find the step in the address. One that was renamed or removed since gives way to the first."""
        if name and name not in self.workflow.steps:
            abort(redirect(url_for(str(request.endpoint), key=self.draft.key), 303))
        return self.workflow.steps[name or self.workflow.start]

    def url(self, page: str, **values: Any) -> str:
        return url_for(f"designer.{page}", key=self.draft.key, **values)

    def address_of(self, part: Sequence[str]) -> str:
        """Give the address of a part of what this page is about, or with none that of the whole."""
        here = {**(request.view_args or {}), "field": request.args.get("field"), "part": ".".join(part) or None}
        return url_for(str(request.endpoint), **here)

    def part_url(self, key: str, *entry: int | str) -> str:
        """Give the address of the page that a control links to, or of one of its entries."""
        open_part = request.args.get("part")
        return self.address_of((open_part + key.removeprefix(VALUE) if open_part else key, *map(str, entry)))

    def rows(self, panel: Panel, action: str = "save") -> list[PanelRow]:
        """Give the panel's inputs, holding what was typed if that is what was just refused."""
        is_refused = self.refusal and request.form.get("_do", "save") == action
        return panel.rows(self.typed if is_refused or (self.is_redrawing and action == "save") else None)

    def serve(self, template: str, actions: Mapping[str, Action], /, **context: Any) -> ResponseReturnValue:
        """Make the change that a POST asks for. Draw the page for a GET, or if the change is refused."""
        self.is_redrawing = request.form.get("_do") == "redraw"
        if request.method == "POST" and not self.is_redrawing:
            verb, _, argument = request.form.get("_do", "save").partition(":")
            try:
                document = self.document()
                address = (actions.get(verb) or abort(400))(document, argument)
                self.save_if_sound(document, is_removal=verb == "remove")
                if verb == "save":
                    self.say_saved()
                return redirect(address, 303)
            except drafts.Overlap:
                raise
            except NeedsConfirmation as asking:
                return self.ask(asking)
            except Refusal as refusal:
                self.refusal = refusal
        return self.render(template, **context)

    def save(self, source: str) -> None:
        draft = self.draft
        began_from = request.form.get("_base", "")
        if not (theirs := drafts.save(draft.site, signed_in(), draft.key, began_from, source)):
            return
        if theirs.saved_by == signed_in().email:
            notice = gettext("This draft has other changes than this page showed. All were kept.")
        else:
            name = theirs.saved_by or gettext("Someone else")
            notice = gettext("%(name)s changed this draft meanwhile. Both changes were kept.", name=name)
        if "_autosave" in request.form:
            # The page stays as it is under the person's hands, and goes on from their own text.
            abort(jsonify(base=drafts.digest_of(source), notice=notice))
        flash(notice, "merged")

    def say_saved(self) -> None:
        """Confirm a press of Save. When the script saves, it says so itself."""
        if "_autosave" not in request.form:
            flash(gettext("The draft is saved."), "success saved")

    def render(self, template: str, /, **context: Any) -> tuple[str, int]:
        page = render_template(
            f"designer/{template}.html", editor=self, draft=self.draft, refusal=self.refusal, **context
        )
        return page, status_of(self.refusal) if self.refusal else 200

    def ask(
        self, asking: NeedsConfirmation, source: str | None = None, action: str = "", back: str = ""
    ) -> tuple[str, int]:
        """Draw the page that confirms this request. `source` is a whole text, which would replace the draft."""
        self.refusal, context = asking, dict[str, Any]()
        sent = [(name, value) for name, value in request.form.items(multi=True) if name not in _NOT_SENT_AGAIN]
        if action and source:
            sent = [*sent, ("_base", self.draft.digest), ("source", source)]
        if source and (old := self.draft.validation.workflow) and (new := validate(self.draft.key, source).workflow):
            changes = changes_between(old, new, current_language())
            context = {"changes": changes, "lines": changed_lines(old.source, source)}
        back = back or request.script_root + request.full_path
        return self.render("confirm", sent=sent, action=action, back=back, **context)

    def save_if_sound(self, document: YamlDocument, is_removal: bool = False) -> None:
        review = Review(*(Glossary(data, current_language()) for data in (self.data, document.get())))
        review.refuse_what_is_in_use()
        if self.renamed and self.draft.live and self.renamed[0] != self.renamed[1]:
            document = YamlDocument(note_rename(document.text, *self.renamed))
        validation = validate(self.draft.key, document.text)
        if validation.workflow and retitle_gates(document, self.workflow, validation.workflow):
            validation = validate(self.draft.key, document.text)
        if not validation.workflow:
            error = validation.errors[0]
            reason = in_clerks_words(error.message, [review.after, review.before], error.step)
            if error.step:
                reason = Message("%(label)s: %(value)s", label=review.after.label((error.step,)), value=reason)
            raise Refusal(Message("That would leave a mistake in the workflow. %(reason)s", reason=reason))
        if self.rearranged:
            review.refuse_questions_out_of_order(self.workflow, validation.workflow, self.rearranged)
        losses = [
            *self.losses,
            *review.losses(is_removal),
            *review.broken_templates(self.workflow, validation.workflow),
        ]
        require_confirmation(losses, request.form.get("_confirmed"))
        validation.remember(document)
        self.save(document.text)


def tidied(typed: Mapping[str, str]) -> dict[str, str]:
    return {name: unicodedata.normalize("NFC", text).replace("\r\n", "\n").strip() for name, text in typed.items()}


def newest_editor(key: str) -> Editor:
    return Editor(drafts.open_draft(current_site(), signed_in(), key))


def open_editor(key: str) -> Editor:
    """Open a draft. A POST works on the text that its page showed, so that "the third question" is the same one."""
    draft = newest_editor(key).draft
    if request.method != "POST":
        return Editor(draft)
    if (shown := drafts.text_with_digest(draft, request.form.get("_base", ""))) is None:
        raise Stale(drafts.CHANGED)
    return Editor(replace(draft, source=shown))


def nth(text: str | None, count: int) -> int | None:
    """Read a place in a list of `count` things, if the text is one."""
    return int(text) if text and text.isascii() and text.isdigit() and len(text) < 7 and int(text) < count else None


@blueprint.context_processor
def _context() -> dict[str, Any]:
    names = sorted(language_choices(), key=lambda choice: choice[0] != current_language())
    return {
        "language_names": {code: name for code, name, _ in names},
        "roles": partial(roles_in_use, current_site()),
        "folds_of": folds_of,
    }
