"""Which controls each part of a workflow gets."""

from dataclasses import dataclass

from portal import plugins
from portal.designer import controls
from portal.designer.controls import Choices, Control, Flag, Menu, Span, Words
from portal.designer.editing.conditions import subjects_of
from portal.designer.editing.fields import CONTAINERS
from portal.designer.editing.outline import Data
from portal.designer.labels import FIELD_KINDS
from portal.designer.panel import Panel
from portal.i18n import Message
from portal.workflow import model
from portal.workflow.fields import FIELD_TYPES

_JOINS: Choices = {
    "": Message("Not decided: each branch goes through"),
    "all": Message("Wait for all of them"),
    "first": Message("Go on with the first, and stop the others"),
    "none": Message("Each branch goes through, on purpose"),
}
_SPLITS: Choices = {"": Message("Take them all, in parallel"), "first": Message("Take only the first")}
_WITHDRAWALS: Choices = {
    "": Message("Not decided: they stay open"),
    "true": Message("Stop them"),
    "false": Message("Leave them open, on purpose"),
}
_BOUNDS = {
    "text": Message("In characters."),
    "date": Message("A date such as 2027-03-31, or today()."),
    "rows": Message("In rows."),
    "options": Message("In options ticked."),
    "file": Message("In files."),
}


def field_kinds() -> dict[str, Message | str]:
    return {**FIELD_KINDS, **{name: name for name in (*FIELD_TYPES, *plugins.field_types) if name not in FIELD_KINDS}}


@dataclass(frozen=True)
class Panels:
    workflow: model.Workflow
    language: str

    def settings(self, data: Data) -> Panel:
        addresses = {answer.strip("{ }"): label for answer, label in self._address_fields().items()}
        moment = Message("A date, with a time if you wish: 2027-03-31 17:00.")
        gets = Message("It gets the receipt, the link to follow the case, and any request for correction.")
        shown = [
            Words("title"),
            Words("description", True),
            Menu("applicant", {"": Message("None"), **addresses}, hint=gets),
            controls.Bound("opens", hint=moment),
            controls.Bound("closes", hint=moment),
            Flag("listed", True),
            *map(Flag, ("withdrawable", "confirm_email", "sign_in")),
            Span("retention"),
        ]
        return Panel(shown, data, ("format", "key", "start", "steps", "scenarios"))

    def step(self, step: model.Step, data: Data) -> Panel:
        shown: list[Control] = [Words("title")]
        if step.task:
            shown += self._task(step)
        elif isinstance(step.work, model.Notify):
            shown += [self.people("notify.to"), Words("notify.subject", is_needed=True)]
            shown += [Words("notify.body", True, is_needed=True)]
        elif isinstance(step.work, model.Wait):
            shown += [Span("wait", is_needed=True)]
        shown += [
            Words("status", is_rare=bool(step.flows)),
            Menu("join", _JOINS, is_rare=len(self.workflow.graph.predecessors[step.name]) < 2 or not step.flows),
            Menu("split", _SPLITS, is_rare=True),
        ]
        return Panel(shown, data or {}, ("form", "next", "timeouts"))

    def _task(self, step: model.Step) -> list[Control]:
        earlier = [other for other in self._before(step) if other.task or other.work != model.Work()]
        finer = {
            other.name: {f"{other.name}.{name}": self._label(other, name) for name in other.fields} for other in earlier
        }
        only_this = Message("Nothing else of the case reaches them.")
        buttons = Message("The buttons at the end of the form. Empty a row to remove it.")
        is_start = step.name == self.workflow.start
        return [
            *([] if is_start else [self.people("assign")]),
            controls.Ticks("show", self._titles(earlier), finer, hint=only_this, is_rare=is_start),
            controls.Options("outcomes", True, hint=buttons, is_rare=is_start),
            Words("description", True, is_rare=True),
            Words("mail.subject", is_rare=True),
            Words("mail.body", True, is_rare=True),
            Words("confirmation", True, is_rare=True),
            Flag("check_answers", is_rare=True),
        ]

    def flow(self, step: model.Step, data: Data) -> Panel:
        stops = Message("A refusal or a request for correction usually stops the other reviews.")
        shown = [
            self._condition(step),
            Menu("to", {"": "", **self._titles(list(self.workflow.steps.values()))}, is_needed=True),
            Menu("withdraw", _WITHDRAWALS, hint=stops),
            Flag("else"),
        ]
        return Panel(shown, {"to": data} if isinstance(data, str) else data or {})

    def timeout(self, step: model.Step, data: Data) -> Panel:
        shown: list[Control] = [
            Span("after", is_needed="at" not in data, hint=Message("Counted from when the step begins."))
        ]
        if data["do"] == "remind":
            shown += [Span("every"), Control("times")]
        elif data["do"] == "resume" and step.task and step.task.outcomes:
            shown += [Menu("outcome", {"": Message("None"), **self._outcomes(step)})]
        elif data["do"] in ("reassign", "escalate"):
            shown += [self.people("to", "role", Message("Who"))]
        return Panel(shown, data, ("do",))

    def field(self, step: model.Step, data: Data) -> Panel:
        kind = data.get("type", "text")
        spec = FIELD_TYPES.get(kind, FIELD_TYPES["text"])
        by_key: list[Control] = [
            Words("text", True, is_needed=True),
            controls.Required("required", self._outcomes(step)),
            controls.Options("options", hint=Message("One on each row. Empty a row to remove it.")),
            Control("value", hint=Message("For example: %(example)s", example="request.days * 80"), is_needed=True),
            Words("row_label", is_rare=True),
            Flag("multiple"),
            *(controls.Bound(key, hint=_BOUNDS.get(spec.holds), is_rare=True) for key in ("min", "max")),
            Control("max_size", hint=Message("For example: %(example)s", example="5 MB"), is_rare=True),
            Control("currency", hint=Message("For example: %(example)s", example="EUR"), is_rare=True),
            Control("default", is_rare=True),
        ]
        shown: list[Control] = [] if kind == "guidance" else [Words("label")]
        if kind not in (*CONTAINERS, "guidance"):
            kinds = {name: label for name, label in field_kinds().items() if name not in (*CONTAINERS, "guidance")}
            shown.append(Menu("type", kinds, redraws=True))
        shown += [control for control in by_key if control.key in spec.keys]
        shown += [Words("hint", is_rare=kind == "guidance"), self._condition(step, data.get("name"), is_rare=True)]
        return Panel(shown, {**data, "type": kind}, ("name", "type", "fields"))

    def people(self, key: str, first: str = "applicant", name: Message | None = None, is_rare: bool = False) -> Control:
        answers = self._address_fields()
        return controls.People(key, answers, first, name=name, is_needed=first != "applicant", is_rare=is_rare)

    def correctors(self, step: model.Step) -> dict[str, str]:
        earlier = [] if step.name == self.workflow.start else self._before(step)
        return self._titles([other for other in earlier if other.task])

    def _condition(self, step: model.Step, up_to: str | None = None, is_rare: bool = False) -> Control:
        names = list(step.fields)
        later = {f"{step.name}.{name}" for name in [*names[names.index(up_to) :], "outcome"]} if up_to in names else ()
        steps = {each.name: each for each in (step, *self._before(step))}
        subjects = {
            title: [each for each in subjects_of(steps[name], self.language) if each.answer not in later]
            for name, title in self._titles(list(steps.values())).items()
        }
        return controls.Condition("when", self.workflow, subjects, is_rare=is_rare)

    def _before(self, step: model.Step) -> list[model.Step]:
        """The steps that can have run by then; all of them, for a step that nothing leads to yet."""
        graph = self.workflow.graph
        found, pending = set[str](), list(graph.predecessors[step.name])
        if not pending and step.name != self.workflow.start:
            pending = list(self.workflow.steps)
        while pending:
            if (name := pending.pop()) not in found:
                found.add(name)
                pending += graph.predecessors[name]
        return [other for other in self.workflow.steps.values() if other.name in found and other is not step]

    def _titles(self, steps: list[model.Step]) -> dict[str, str]:
        """Steps with the same title are told apart by their names."""
        titles = [step.title.render(self.language) for step in steps]
        return {
            step.name: title if titles.count(title) == 1 else f"{title} ({step.name})"
            for step, title in zip(steps, titles, strict=True)
        }

    def _label(self, step: model.Step, name: str) -> str:
        return label.render(self.language) if (label := step.fields[name].label) else name

    def _outcomes(self, step: model.Step) -> dict[str, str]:
        return {name: text.render(self.language) for name, text in step.task.outcomes.items()} if step.task else {}

    def _address_fields(self) -> dict[str, str]:
        return {
            f"{{{{ {step.name}.{name} }}}}": self._label(step, name)
            for step in self.workflow.steps.values()
            for name, field in step.fields.items()
            if field.type == "email" and not step.for_each
        }
