"""Playing a draft. The run so far travels in the page, as a scenario: the server keeps nothing of it."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from functools import partial

from flask import abort, flash, redirect, request
from flask.typing import ResponseReturnValue
from flask_babel import gettext

from portal import current
from portal.analysis.appointments import booked_questions
from portal.analysis.diagram import lay_out
from portal.analysis.diagram.captions import step_caption
from portal.analysis.moves import Move
from portal.analysis.places import sample_pools
from portal.analysis.scenarios import run_scenarios
from portal.answers.step_form import read_with_fixes
from portal.caching import cached_property
from portal.designer.drafts import CHANGED
from portal.designer.editing.outline import as_list
from portal.designer.editing.spelling import inline
from portal.designer.labels import UNITS
from portal.designer.needs import first_labels
from portal.designer.simulator import Simulator, Turn, pretended_files
from portal.designer.specimens import draw_specimen
from portal.designer.views.editor import Editor, blueprint, designers, newest_editor, nth
from portal.designer.views.forms import takes_files
from portal.durations import Duration
from portal.errors import Refusal
from portal.forms.building import StepForm, build_form
from portal.i18n import Message
from portal.markdown import render_markdown
from portal.services.rate_limits import PDFS
from portal.web.abuse import limit_client
from portal.web.downloads import send_to_read
from portal.web.language import current_language


@dataclass
class Trial:
    editor: Editor
    run: Simulator
    wanted: str = ""  # the token whose turn was asked for
    refused_form: StepForm | None = None

    @cached_property
    def turns(self) -> list[Turn]:
        return self.run.turns()

    @property
    def turn(self) -> Turn | None:
        return next((turn for turn in self.turns if turn.name == self.wanted), next(iter(self.turns), None))

    @property
    def guidance(self) -> str:
        text = self.turn and self.turn.step.description
        return render_markdown(text.render(self.run.language, self.turn.scope)) if self.turn and text else ""

    @property
    def rows_to_search_for(self) -> list[str]:
        """Name some sample rows for each question that lists none, since nothing else would be found."""
        searched = (each for each in self.turn.step.fields.values() if each.kind.reads_table) if self.turn else ()
        tables = (
            each.settings["table"] for each in searched if each.settings.get("search") or each.settings["table"].webhook
        )
        return [first_labels(table, self.run.language) for table in tables if table.sample]

    @property
    def awaited(self) -> str:
        """Say what a step with no form waits for."""
        return step_caption(self.run.workflow, self.turn.step, self.run.language) if self.turn else ""

    def form(self, is_sent: bool = False) -> StepForm:
        turn = self.turn or abort(400)
        build = partial(
            build_form,
            turn.step,
            turn.scope,
            current_language(),
            typed=request.form if is_sent else None,
            initial=turn.earlier_answers,
            attachments=pretended_files(request.files),
            country=self.run.case.calendar.country,
        )
        return read_with_fixes(lambda fixes: build(fixes=fixes), turn.fixes) if turn.fixes else build()


@blueprint.route("/<key>/try", methods=["GET", "POST"])
@designers
@takes_files
def trial(key: str) -> ResponseReturnValue:
    editor = newest_editor(key)
    scenarios, calendar = as_list(editor.data.get("scenarios")), editor.draft.site.calendar
    written = request.form.get("_run") or inline({"now": f"{current.now().astimezone(calendar.zone):%Y-%m-%d %H:%M}"})
    if request.method == "GET" and (place := nth(request.args.get("scenario"), len(scenarios))) is not None:
        written = inline(scenarios[place])
    run = Simulator(editor.workflow, calendar, current_language(), written)
    page = Trial(editor, run, request.form.get("_turn", ""))
    try:
        if request.method == "POST" and not run.interruption:
            if number := request.form.get("_document"):
                limit_client(PDFS)
                return send_to_read(draw_specimen(editor.draft.site, run.words_of_document(number)))
            if address := _change_scenarios(editor, run):
                return redirect(address, 303)
            page = _play(page)
    except Refusal as refusal:
        editor.refusal = refusal
    return editor.render(
        "try",
        page=page,
        run=page.run,
        units=UNITS,
        booked=booked_questions(page.run.case),
        pools=sample_pools(editor.workflow),
        diagram=lay_out(editor.workflow, current_language()),
        results=run_scenarios(editor.workflow, calendar),
    )


def _play(page: Trial) -> Trial:
    run, typed = page.run, page.editor.typed
    verb, _, argument = typed.get("_move", "").partition(":")
    if verb == "turn":
        return Trial(page.editor, run, argument)
    if verb == "back":
        return Trial(page.editor, run.without_last_move())
    if verb == "begin":
        return Trial(page.editor, run.starting_on(_typed_day(typed.get("day", ""))))
    if verb == "wait":
        if not (duration := Duration.parse(f"{typed.get('count')} {typed.get('unit')}")):
            raise Refusal(Message("Give a whole number, such as 3."))
        run.play(Move("wait", str(duration)))
    elif verb in ("fill", "free", "cancel", "move_appointment", "cancel_appointment", "call_off") or (
        verb == "resolve" and argument in ("retry", "skip")
    ):
        run.play(Move(verb, argument))
    elif verb == "deadline":
        run.wait_for_next_deadline()
    elif verb == "in_vain":
        run.wait_in_vain((page.turn and page.turn.token) or abort(400))
    elif verb == "send_back":
        turn = page.turn or abort(400)
        given = {name: typed.get(f"reason.{name}", "") for name in turn.returnables(run.workflow, run.language)}
        run.play(Move(verb, turn.step.name, {name: why for name, why in given.items() if why}, item=turn.item))
    elif verb in ("finish", "fail"):
        run.play((page.turn or abort(400)).outside_move(verb, argument or None))
    else:
        # The move itself may be refused too, for lack of a place, and what was typed must then stay.
        form = page.refused_form = page.form(is_sent=True)
        if form.is_being_edited or not form.validate():
            return page
        run.play(replace(page.turn or abort(400), fixes=form.context.fixes).answering(form.answers))
    return Trial(page.editor, run)


def _typed_day(text: str) -> date:
    with suppress(ValueError):
        if 2000 <= (day := date.fromisoformat(text)).year < 2100:
            return day
    raise Refusal(Message("Choose a day between the years 2000 and 2099."))


def _change_scenarios(editor: Editor, run: Simulator) -> str | None:
    """Save the run as a scenario, or remove one, if that is what was asked."""
    verb, _, number = editor.typed.get("_move", "").partition(":")
    if verb not in ("keep", "forget"):
        return None
    if request.form.get("_base") != editor.draft.digest:
        raise Refusal(CHANGED)
    document = editor.document()
    count = len(as_list(written := document.get(("scenarios",))))
    if verb == "keep":
        if not (name := editor.typed.get("name")) or not run.moves:
            raise Refusal(Message("Give the scenario a name."))
        document.append(("scenarios",), run.as_scenario(name))
    elif (place := nth(number, count)) is not None:
        document.remove(("scenarios", place) if count > 1 and isinstance(written, list) else ("scenarios",))
    editor.save_if_sound(document)
    kept = gettext("The scenario is saved. It will be run before each publishing.")
    flash(kept if verb == "keep" else gettext("The scenario was removed."), "success")
    return editor.url("trial")
