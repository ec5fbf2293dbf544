"""A step's questions, beside the real form."""

from dataclasses import dataclass
from functools import partial

from flask import abort, g, make_response, render_template, request
from flask.typing import ResponseReturnValue
from flask_babel import force_locale

from portal import current
from portal.caching import cached_property
from portal.designer.controls.plain import Menu
from portal.designer.controls.texts import TextInputs
from portal.designer.editing import fields, tables
from portal.designer.editing.document import YamlDocument
from portal.designer.editing.naming import every_field, name_of, rename_field
from portal.designer.editing.outline import Data, Path, as_list
from portal.designer.editing.texts import is_untranslated
from portal.designer.glossary import field_title
from portal.designer.panel import Panel
from portal.designer.panels import field_kinds
from portal.designer.review import listed
from portal.designer.simulator import pretended_files
from portal.designer.views.editor import Editor, blueprint, designers, newest_editor, nth, open_editor
from portal.designer.views.parts import serve_part
from portal.engine.scopes import with_tables
from portal.fields import limits
from portal.fields.keys import FIELDS, LABEL, TYPE
from portal.fields.registry import type_of
from portal.forms.building import build_form
from portal.i18n import Message, languages
from portal.markdown import render_markdown
from portal.web import access
from portal.web.language import current_language
from portal.web.setup import FRAMED_POLICY
from portal.web.tenancy import current_site
from portal.workflow.evaluation import Scope
from portal.workflow.model import Step, Workflow
from portal.workflow.tables import SAMPLES

# For a form that is only tried, which must take a real photo too.
takes_files = access.takes_up_to(limits.TYPED_BYTES + 2 * limits.FILE_BYTES)


@dataclass(frozen=True)
class QuestionRow:
    """One line of the list of questions. Addresses and buttons name it by its number, in reading order."""

    number: int
    path: Path
    data: dict[str, Data]

    @property
    def kind(self) -> str:
        return type_of(self.data).name

    @property
    def title(self) -> str:
        return field_title(self.data, current_language())

    @property
    def depth(self) -> int:
        return self.path[2:].count("fields")

    @property
    def is_container(self) -> bool:
        return type_of(self.data).holds_fields

    @property
    def is_untranslated(self) -> bool:
        return is_untranslated(self.data)


@dataclass
class FormPage:
    editor: Editor
    step: Step

    @property
    def root(self) -> Path:
        return "steps", self.step.name, "form"

    @cached_property
    def entries(self) -> list[QuestionRow]:
        found = every_field(self.editor.data["steps"][self.step.name].get("form"), self.root)
        return [QuestionRow(number, path, data) for number, (path, data) in enumerate(found)]

    @cached_property
    def chosen(self) -> QuestionRow | None:
        number = nth(request.args.get("field"), len(self.entries))
        return None if number is None else self.entries[number]

    @cached_property
    def panel(self) -> Panel:
        return self.editor.panels.field(self.step, self.entry().data)

    @cached_property
    def places(self) -> dict[str, Message | str]:
        containers = {str(entry.number): entry.title for entry in self.entries if entry.is_container}
        return {"": Message("The end of the form"), **containers}

    @cached_property
    def adding(self) -> Panel:
        shown = [TextInputs("new.label", name=LABEL.label, is_needed=True)]
        kind = Menu("new.type", field_kinds(), name=TYPE.label, is_needed=True)
        place = [Menu("new.place", self.places, name=Message("Placed in"))] if len(self.places) > 1 else []
        return Panel([*shown, kind, *place], {})

    def entry(self, number: str = "") -> QuestionRow:
        place = nth(number, len(self.entries))
        return (self.chosen if place is None else self.entries[place]) or abort(400)

    def container(self, number: str) -> Path:
        return (*self.entry(number).path, "fields") if number else self.root

    def address(self, document: YamlDocument, field: Path | None, moved: str | None = None) -> str:
        """Give the page's address. After a move it has no anchor, which would keep the focus from the arrow."""
        paths = [path for path, _ in every_field(document.get(self.root), self.root)]
        number = paths.index(field) if field in paths else None
        anchor = None if moved or number is None else f"entry-{number}"
        return self.editor.url("forms", step=self.step.name, field=number, moved=moved, _anchor=anchor)

    def save(self, document: YamlDocument, _: str) -> str:
        entry = self.entry()
        changes = self.panel.changes(self.editor.typed)
        if "table" in changes:  # its columns go with it
            changes |= dict.fromkeys(("show", "places", "when_full", "default"))
        document.update(entry.path, changes)
        if "type" in changes:
            fields.fit_to_type(document, entry.path)
        tables.declare_table(document, entry.path, self.editor.site_names.table)
        tables.drop_placeholder(document, entry.data.get("table", ""))
        return self.address(document, entry.path)

    def add(self, document: YamlDocument, _: str) -> str:
        new = self.adding.filled(self.editor.typed)["new"]
        added = fields.add_field(document, self.container(new.get("place", "")), new["type"], new["label"])
        return self.address(document, added)

    def nudge(self, way: str, document: YamlDocument, number: str) -> str:
        moved = fields.nudge_field(document, self.entry(number).path, -1 if way == "up" else 1)
        return self.address(document, moved, moved=way)

    def drop(self, document: YamlDocument, numbers: str) -> str:
        """Put a dragged entry in the place of the one that it lands on, or inside it if that is a container."""
        number, _, onto = numbers.partition(":")
        entry, target = self.entry(number), self.entry(onto)
        container, place = target.path[:-1], target.path[-1]
        if target.is_container and target.kind != entry.kind:
            container, place = (*target.path, "fields"), 0
        elif isinstance(place, str):  # a lone field, with no list around it
            container, place = target.path, 0
        elif entry.number < target.number:
            place += 1
        return self.address(document, fields.move_field(document, entry.path, container, int(place)), moved="down")

    def move(self, document: YamlDocument, _: str) -> str:
        container = self.container(self.editor.typed.get("place", ""))
        end = len(as_list(document.get(container)))
        return self.address(document, fields.move_field(document, self.entry().path, container, end))

    def copy(self, document: YamlDocument, _: str) -> str:
        return self.address(document, fields.copy_field(document, self.entry().path))

    def remove(self, document: YamlDocument, _: str) -> str:
        path = self.entry().path
        if inside := [each.title for each in self.entries if each.path != path == each.path[: len(path)]]:
            with_all = Message(
                "“%(label)s” would be deleted, with all that it holds: %(names)s.",
                label=self.entry().title,
                names=listed(inside),
            )
            self.editor.losses.append(with_all)
        fields.remove_field(document, path)
        tables.drop_placeholder(document, self.entry().data.get("table", ""))
        return self.address(document, None)

    def rename(self, document: YamlDocument, _: str) -> str:
        old = name_of(document, self.entry().path)
        rename_field(document, self.entry().path, self.editor.typed.get("name", ""))
        self.editor.renamed = old, name_of(document, self.entry().path)
        return self.address(document, self.entry().path)


@blueprint.route("/<key>", methods=["GET", "POST"])
@blueprint.route("/<key>/forms/<step>", methods=["GET", "POST"])
@designers
def forms(key: str, step: str | None = None) -> ResponseReturnValue:
    editor = open_editor(key)
    page = FormPage(editor, editor.step(step))
    if not page.step.task:
        return editor.render("forms", page=None)
    if "part" in request.args and (entry := page.chosen):
        keys = [each for each in type_of(entry.data).keys if each is not FIELDS]
        return serve_part(editor, editor.panels, page.step, entry.path, keys, entry.title)
    actions = {name: getattr(page, name) for name in ("save", "add", "drop", "move", "copy", "remove", "rename")}
    actions |= {way: partial(page.nudge, way) for way in ("up", "down")}
    if request.form.get("_do", "").partition(":")[0] in ("up", "down", "drop", "move"):
        editor.rearranged = page.step.name
    return editor.serve("forms", actions, page=page, kinds=field_kinds())


@blueprint.route("/<key>/preview/<step>/<language>", methods=["GET", "POST"])
@designers
@takes_files
def preview(key: str, step: str, language: str) -> ResponseReturnValue:
    """Show the form as it will be, in a frame. It checks what is typed, and keeps nothing."""
    draft = newest_editor(key).draft
    workflow = draft.validation.workflow
    if not workflow or step not in workflow.steps or language not in languages():
        abort(404)
    return serve_preview(workflow, step, language)


def serve_preview(workflow: Workflow, step: str, language: str) -> ResponseReturnValue:
    g.language, calendar = language, current_site().calendar
    typed = request.form if request.method == "POST" else None
    scope = Scope(calendar.today(current.now()), option_label=workflow.option_label)
    form = build_form(
        workflow.steps[step],
        with_tables(scope, workflow, SAMPLES, language),
        language,
        typed=typed,
        attachments=pretended_files(request.files),
        country=calendar.country,
    )
    is_accepted = bool(typed) and not form.is_being_edited and form.validate()
    guidance = form.step.description and render_markdown(form.step.description.render(language, form.scope))
    with force_locale(language):
        page = render_template(
            "designer/preview.html", workflow=workflow, form=form, is_accepted=is_accepted, guidance=guidance
        )
    response = make_response(page)
    response.headers["Content-Security-Policy"] = FRAMED_POLICY
    return response
