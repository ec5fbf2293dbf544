"""Publishing a draft, and what comes after: the versions, moving cases to the newest, closing the form."""

from flask import abort, redirect, request
from flask.typing import ResponseReturnValue
from flask_babel import gettext

from portal.designer import publishing
from portal.designer.difference import changed_lines, changes_between
from portal.designer.editing.texts import every_text, missing_languages
from portal.designer.findings import findings_of
from portal.designer.review import NeedsConfirmation, require_confirmation
from portal.designer.views.editor import Editor, blueprint, designers, newest_editor, nth
from portal.errors import Refusal
from portal.i18n import Message
from portal.services import workflows
from portal.web.language import current_language
from portal.web.parameters import as_number
from portal.web.replies import done
from portal.web.session import signed_in
from portal.workflow.model import Workflow


@blueprint.route("/<key>/publish", methods=["GET", "POST"])
@designers
def publish(key: str) -> ResponseReturnValue:
    editor = newest_editor(key)
    draft, live = editor.draft, editor.draft.live
    if request.method == "POST":
        try:
            seen, compared_with = request.form.get("_base", ""), request.form.get("over", -1, type=int)
            version = publishing.publish(draft.site, signed_in(), key, seen, compared_with)
        except Refusal as refusal:
            editor.refusal = refusal
        else:
            return done(gettext("Version %(number)s is published.", number=version.number), editor.url("history"))
    editor.findings = findings_of(draft, current_language(), patiently=True)
    return editor.render(
        "publish",
        results=draft.validation.scenario_results(draft.site.calendar),
        untranslated=sum(bool(missing_languages(text)) for _, text in every_text(editor.data)),
        running=sum(each.running for each in publishing.history(live)) if live else 0,
        **(_difference(live.version, editor.workflow) if live else {}),
    )


def _difference(old: workflows.Version, new: Workflow) -> dict[str, object]:
    """Compare two workflows. If either does not load, only their lines can be compared."""
    changes = changes_between(old.outline, new, current_language()) if old.outline.steps and new.steps else []
    return {"changes": changes, "lines": changed_lines(old.outline.source, new.source)}


@blueprint.route("/<key>/history", methods=["GET", "POST"])
@designers
def history(key: str) -> ResponseReturnValue:
    editor = newest_editor(key)
    if not (live := editor.draft.live):
        return editor.render("history", versions=[])
    oldest_first = workflows.versions_of(live.id)
    migration = None
    if request.method == "POST":
        verb, _, number = request.form.get("_do", "").partition(":")
        if verb == "migrate":
            migration = _migrate(editor, live, as_number(number) or live.version.number)
        elif verb == "restore" and (place := nth(number, len(oldest_first) + 1)):
            source = oldest_first[place - 1].outline.source
            loss = Message("The draft has changes that are not published. They would be discarded.")
            try:
                require_confirmation([loss] * editor.draft.is_changed, request.form.get("_confirmed"))
            except NeedsConfirmation as asking:
                return editor.ask(asking, source)
            editor.save(source)
            return done(gettext("The draft now holds version %(number)s.", number=place), editor.url("publish"))
        elif verb in ("close", "reopen"):
            workflows.set_closed(editor.draft.site, key, verb == "close", signed_in().acting())
            return redirect(editor.url("history"), 303)
        else:
            abort(400)
    compared: dict[str, object] = {}
    if (place := nth(request.args.get("version"), len(oldest_first) + 1)) and place > 1:
        compared = {
            "compared": place,
            **_difference(oldest_first[place - 2], oldest_first[place - 1].outline),
        }
    return editor.render(
        "history",
        versions=publishing.history(live),
        vanished=publishing.vanished_steps(live),
        unplaced=publishing.vanished_questions(live, _renames(), current_language()),
        may_migrate=signed_in().may_on_all("operate", live.id),
        migration=migration,
        **compared,
    )


def _migrate(editor: Editor, live: workflows.Published, to: int) -> publishing.Migration:
    # The new version could show old answers to other people: designing alone must not give that.
    if not signed_in().may_on_all("operate", live.id):
        abort(403)
    site, key, shown = editor.draft.site, editor.draft.key, request.form.getlist("_shown")
    return publishing.migrate_some(site, signed_in(), key, to, _renames(), shown, current_language())


def _renames() -> dict[str, str]:
    chosen = {name: new for name, new in request.form.items() if name.startswith("instead.") and new}
    return {name.removeprefix("instead."): new for name, new in chosen.items()}
