"""The diagram, and beside it one step: who answers, where it leads, its deadlines, and what can be added after it."""

from dataclasses import dataclass

from flask import abort, request
from flask.typing import ResponseReturnValue

from portal.analysis.diagram import Diagram, lay_out
from portal.analysis.diagram.captions import condition_caption
from portal.caching import cached_property
from portal.designer.additions import Addition, additions
from portal.designer.editing import procedure, reasons, routes, signatures
from portal.designer.editing.document import YamlDocument
from portal.designer.editing.naming import rename_step
from portal.designer.editing.only_if import may_grant
from portal.designer.editing.outline import Data, Path, as_list
from portal.designer.facts import route_caption, timeout_caption
from portal.designer.findings import ShownFinding
from portal.designer.glossary import Glossary
from portal.designer.panel import Panel
from portal.designer.panels import OWN_PAGES
from portal.designer.rewording import in_clerks_words
from portal.designer.views.editor import Editor, blueprint, designers, nth, open_editor
from portal.designer.views.only_if import serve_only_if
from portal.designer.views.parts import serve_part
from portal.designer.views.previews import has_preview
from portal.errors import Refusal
from portal.i18n import Message
from portal.loader.timeouts import TIMEOUT_ACTIONS
from portal.steps.base import Completion
from portal.web.language import current_language
from portal.workflow import lapses, model


@dataclass
class StepPage:
    """The step itself. Each subclass opens one part of it instead, and saves that."""

    editor: Editor
    step: model.Step
    heading: Message | None = None
    explanation: Message | None = None
    is_new: bool = False

    @property
    def path(self) -> Path:
        return "steps", self.step.name

    @property
    def data(self) -> dict[str, Data]:
        return self.editor.data["steps"][self.step.name] or {}

    @property
    def address(self) -> str:
        return self.editor.url("steps", step=self.step.name)

    @property
    def findings(self) -> list[ShownFinding]:
        return self.editor.findings.about(self.step.name) if self.editor.findings and not self.is_new else []

    @cached_property
    def panel(self) -> Panel:
        return self.editor.panels.step(self.step, self.data)

    @property
    def diagram(self) -> Diagram:
        return lay_out(self.editor.workflow, current_language())

    @property
    def links(self) -> dict[str, str]:
        return {name: self.editor.url("steps", step=name, _anchor="step") for name in self.editor.workflow.steps}

    @property
    def highlights(self) -> dict[str | None, list[str]]:
        highlights = (
            {finding.step: ["warning"] for finding in self.editor.findings.warnings} if self.editor.findings else {}
        )
        return highlights | {self.step.name: [*highlights.get(self.step.name, ()), "selected"]}

    @property
    def previewed(self) -> model.Step | None:
        return self.step if has_preview(self.step, self.data) and not self.heading else None

    @property
    def only_if(self) -> str:
        """Word the condition on which the step applies, if it has one."""
        workflow, gate = self.editor.workflow, routes.gate_of(self.editor.document(), self.step.name)
        when = workflow.steps[gate].flows[0].when if gate else None
        return condition_caption(workflow, when, current_language()) if when else ""

    @property
    def gives_no_reason(self) -> bool:
        return reasons.gives_no_reason(self.step)

    @property
    def commenters(self) -> list[str]:
        """Give the titles of the steps whose comment could be this refusal's reason."""
        names = reasons.refusing_comments(self.editor.document(), self.step.name) if self.gives_no_reason else {}
        return [self.editor.workflow.steps[name].title.render(current_language()) for name in names]

    @property
    def routes(self) -> list[str]:
        return [route_caption(self.editor.workflow, self.step, flow, current_language()) for flow in self.step.flows]

    @property
    def deadlines(self) -> list[str]:
        return [
            timeout_caption(self.editor.workflow, self.step, each, current_language()) for each in self.step.timeouts
        ]

    @property
    def additions(self) -> dict[str, Addition]:
        return {name: each for name, each in additions().items() if each.suits(self.editor.panels, self.step)}

    @property
    def deadline_kinds(self) -> dict[str, Message]:
        """List what a deadline may do, apart from actions: a designer does not choose code from a menu."""
        if self.step.name == self.editor.workflow.start and not self.editor.workflow.graph.predecessors[self.step.name]:
            return {}  # nobody is waited for until the case is sent back here
        waits = self.step.work.completion in (Completion.SIGNAL, Completion.RESULT)
        by_role = ("unclaim",) if self.step.task and self.step.task.assign.role else ()
        kinds = (
            ("remind", "resume", "reassign", "escalate", *by_role) if self.step.task else ("resume", "escalate") * waits
        )
        kinds = ("remind",) * (self.step.work.can_remind and not self.step.task) + kinds
        return {kind: TIMEOUT_ACTIONS[kind].label for kind in kinds}

    def keep_routes_for_success(self, document: YamlDocument) -> None:
        """Once a payment or a wait for a place can end in another way, its usual route is not for every case."""
        if not self.step.task and len(outcomes := self.step.work.options_of("outcome")) == 1:
            routes.keep_for_outcome(document, self.step.name, *outcomes)
        elif lapses.IS_ANSWERED in lapses.lapse_tests(self.step) and not self.step.for_each:
            routes.keep_for_outcome(document, self.step.name, lapses.IS_ANSWERED)

    def save(self, document: YamlDocument, _: str) -> str:
        if "status" in (changes := self.panel.changes(self.editor.typed)):
            procedure.change_copies_of_status(document, self.step.name, changes["status"])
        document.update(self.path, changes)
        return self.address

    def remove(self, document: YamlDocument, _: str) -> str:
        try:
            self._ask_about_skipped_decisions(document)
            signatures.remove_with_seal(document, self.step.name)
        except procedure.StepInUse as refusal:
            raise Refusal(in_clerks_words(refusal.message, [Glossary(self.editor.data, current_language())])) from None
        return self.editor.url("steps")

    def _ask_about_skipped_decisions(self, document: YamlDocument) -> None:
        """Warn if this step is what decides the cases that an "only if" leads past another decision."""
        workflow, onward = self.editor.workflow, [flow["to"] for flow in routes.usual_flows(document, self.step.name)]
        for before in workflow.graph.predecessors[self.step.name]:
            skipped = workflow.steps.get(routes.gated_by(document, before) or "")
            if skipped and skipped is not self.step and may_grant(workflow, skipped, onward):
                granted = Message("A case that skips “%(step)s” could then be granted with nobody deciding.")
                self.editor.losses.append(granted.with_values(step=skipped.title.render(current_language())))

    def share_comments(self, document: YamlDocument, _: str) -> str:
        if self.commenters:
            reasons.share_comments(document, self.step.name)
        return self.address

    def rename(self, document: YamlDocument, _: str) -> str:
        rename_step(document, self.step.name, name := self.editor.typed.get("name", ""))
        self.editor.renamed = (self.step.name,), (name,)
        return self.editor.url("steps", step=name)


@dataclass
class AdditionPage(StepPage):
    name: str = ""

    @cached_property
    def panel(self) -> Panel:
        return additions()[self.name].panel(self.editor.panels, self.step)

    def save(self, document: YamlDocument, _: str) -> str:
        addition, typed = additions()[self.name], self.editor.typed
        given = addition.panel(self.editor.panels, self.step, typed).filled(typed)
        opened = addition.apply(document, self.step.name, given)
        is_first_route = opened != self.step.name and not self.step.flows
        if is_first_route and any(each.do == "resume" for each in self.step.timeouts):
            self.keep_routes_for_success(document)
        return self.editor.url("steps", step=opened)


@dataclass
class EntryPage(StepPage):
    """One entry of the list under `key`, which the file may write without a list around it."""

    key: str = ""
    place: int = 0

    @property
    def written(self) -> Data:
        return as_list(self.data.get(self.key))[self.place]

    @property
    def entry_path(self) -> Path:
        return (*self.path, self.key, self.place) if isinstance(self.data[self.key], list) else (*self.path, self.key)

    def save(self, document: YamlDocument, _: str) -> str:
        if changes := self.panel.changes(self.editor.typed):
            if isinstance(self.written, dict):
                document.update(self.entry_path, changes)
            else:
                document.put(self.entry_path, self.panel.filled(self.editor.typed))
        return self.address

    def remove(self, document: YamlDocument, _: str) -> str:
        is_alone = len(as_list(self.data.get(self.key))) == 1
        document.remove((*self.path, self.key) if is_alone else self.entry_path)
        return self.address


class RoutePage(EntryPage):
    @cached_property
    def panel(self) -> Panel:
        return self.editor.panels.flow(self.step, None if self.is_new else self.written)

    def save(self, document: YamlDocument, _: str) -> str:
        name, given = self.step.name, self.panel.filled(self.editor.typed)
        if self.is_new:
            routes.add_flow(document, name, routes.compose_flow(document, name, given))
            if "else" in given:
                self.keep_routes_for_success(document)
        elif self.panel.changes(self.editor.typed):
            old = routes.flows_of(document, name)[self.place]
            new = routes.compose_flow(document, name, given, old)
            if isinstance(self.written, dict):
                document.update(
                    self.entry_path, {key: new.get(key) for key in old | new if new.get(key) != old.get(key)}
                )
            else:
                document.put(self.entry_path, new)
        return self.address


@dataclass
class DeadlinePage(EntryPage):
    kind: str = ""

    @cached_property
    def panel(self) -> Panel:
        return self.editor.panels.timeout(self.step, {"do": self.kind} if self.is_new else self.written, self.is_new)

    def save(self, document: YamlDocument, _: str) -> str:
        given = self.panel.filled(self.editor.typed)
        if not (when := {key: given[key] for key in ("after", "at") if key in given}):
            raise Refusal(Message("Say when: after some time, or on a date."))
        if not self.is_new:
            return super().save(document, _)
        if self.kind == "resume" and not self.step.for_each:
            self._route_lapse(document, given)
        document.append((*self.path, "timeouts"), when | given)
        return self.address

    def _route_lapse(self, document: YamlDocument, given: dict[str, Data]) -> None:
        """Keep a case that ran out of time off the usual routes, unless the deadline gives one of their outcomes."""
        own, then = self.step.work.options_of("outcome"), given.pop("then", None)
        if given.get("outcome") in own:
            if then:
                raise Refusal(Message("An outcome has its own route. Choose either an outcome or where the case goes."))
        elif own:
            answered = next(iter(own)) if len(own) == 1 else lapses.IS_GIVEN
            routes.route_lapse(document, self.step.name, answered, lapses.IS_BLANK, then)
        elif given.setdefault("outcome", lapses.NO_ANSWER) == lapses.NO_ANSWER:
            routes.route_lapse(document, self.step.name, lapses.IS_ANSWERED, lapses.NO_ANSWER, then)
        elif then:
            routes.add_flow(
                document,
                self.step.name,
                routes.compose_flow(document, self.step.name, {"to": then, "outcome": given["outcome"]}),
            )


def _page_asked_for(editor: Editor, step: model.Step) -> StepPage:
    whole, asked = StepPage(editor, step), request.args
    if addition := whole.additions.get(asked.get("add", "")):
        return AdditionPage(editor, step, addition.label, addition.explanation, is_new=True, name=asked["add"])
    if asked.get("route") == "new":
        return RoutePage(editor, step, Message("Add a route"), is_new=True)
    if (place := nth(asked.get("route"), len(step.flows))) is not None:
        return RoutePage(editor, step, Message("Route"), key="next", place=place)
    if heading := whole.deadline_kinds.get(asked.get("deadline", "")):
        return DeadlinePage(editor, step, heading, is_new=True, kind=asked["deadline"])
    if (place := nth(asked.get("deadline"), len(step.timeouts))) is not None:
        return DeadlinePage(editor, step, TIMEOUT_ACTIONS[step.timeouts[place].do].label, key="timeouts", place=place)
    if request.method == "POST" and asked.keys() & {"add", "route", "deadline"}:
        abort(400)
    return whole


@blueprint.route("/<key>/steps", methods=["GET", "POST"])
@blueprint.route("/<key>/steps/<step>", methods=["GET", "POST"])
@designers
def steps(key: str, step: str | None = None) -> ResponseReturnValue:
    editor = open_editor(key)
    whole = StepPage(editor, editor.step(step))
    if "part" in request.args:
        keys, title = editor.panels.step_keys(whole.step, whole.data), whole.step.title.render(current_language())
        return serve_part(
            editor,
            editor.panels,
            whole.step,
            whole.path,
            [x for x in keys if x.name not in OWN_PAGES],
            title,
            previewed=whole.previewed,
        )
    if "only_if" in request.args:
        return serve_only_if(editor, whole.step)
    page = _page_asked_for(editor, whole.step)
    others = {"remove": page.remove, "rename": page.rename, "share_comments": page.share_comments}
    actions = {"save": page.save} | ({} if page.is_new else others)
    return editor.serve("steps", actions, page=page)
