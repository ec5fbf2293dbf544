"""Which controls each part of a workflow gets."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, assert_never

from portal.designer.captions import Captions
from portal.designer.controls.choices import Checkboxes, Options, Required
from portal.designer.controls.formulas import Condition
from portal.designer.controls.people import People, Words
from portal.designer.controls.plain import Choices, Control, DurationInput, Figure, Flag, Menu, Suggesting
from portal.designer.controls.several import Either, Entries, Link, Several
from portal.designer.editing.outline import Data, as_list
from portal.designer.editing.routes import split_condition
from portal.designer.formulas.placing import Placing
from portal.designer.panel import Panel
from portal.designer.shorthand import SHORT, is_record, lengthened
from portal.fields.registry import field_types, type_of
from portal.i18n import Message
from portal.loader.flows import FLOW_KEYS
from portal.loader.settings import SETTING_KEYS
from portal.loader.steps import STEP_KEYS
from portal.loader.timeouts import TIMEOUT_ACTIONS
from portal.steps.base import Work
from portal.steps.syntax import WHEN_KEYS
from portal.workflow import lapses, model
from portal.workflow.keys import NODE, Input, Key, Names, Syntax
from portal.workflow.menus import Surroundings

# A step's keys that have pages written for them.
OWN_PAGES = ("form", "next", "timeouts")


def field_kinds() -> dict[str, Message]:
    return {name: kind.label for name, kind in field_types().items()}


def keys_of_kind(kind: type[Work]) -> list[Key]:
    """List the keys of a kind of step. Without its only marker, a step would be of another kind."""
    return [key.but(is_required=True) if kind.markers == (key.name,) else key for key in kind.keys]


def _lapse_without_route(step: model.Step) -> str | None:
    """Find what a deadline gives as the step's outcome, if no route is there for it."""
    if any(flow.is_else for flow in step.flows) or not step.flows:
        return None
    routed = {split_condition(step.name, flow.when.source)[0] for flow in step.flows if flow.when}
    given = (each.outcome or lapses.IS_BLANK for each in step.timeouts if each.do == "resume")
    return next((each for each in given if each not in routed), None)


@dataclass(frozen=True)
class Panels:
    workflow: model.Workflow
    language: str
    site_names: Callable[[Names], Choices] = lambda kind: {}
    is_outside_steps: bool = False  # such a key may read the answers of any step
    is_after_step: bool = False  # the key is that of a step being added, which may read this one's answers too
    items: str | None = None  # the list whose entries a paragraph reads as `item`
    _placings: dict[object, Placing] = field(default_factory=dict)

    @property
    def first_step(self) -> model.Step:
        return self.workflow.steps[self.workflow.start]

    @property
    def outside_steps(self) -> "Panels":
        return replace(self, is_outside_steps=True)

    def over(
        self, keys: Iterable[Key], step: model.Step, data: Data, elsewhere: Sequence[str] = (), field: str | None = None
    ) -> Panel:
        """Make the panel of a mapping that has these keys."""
        own = [self.fitted(key, step, data) for key in keys if key.name not in elsewhere]
        return Panel(self.controls_for(own, step, field, data), data, elsewhere, own)

    def settings(self, data: Data) -> Panel:
        keys = [
            key.but(syntax=key.syntax.but(input=Input.PAGE)) if self.has_entries(key.syntax) else key
            for key in SETTING_KEYS
        ]
        return self.outside_steps.over(keys, self.first_step, data, ("format", "key", "steps", "scenarios"))

    def step_keys(self, step: model.Step, data: Data) -> list[Key]:
        """List a step's keys, without those that would have no effect on it, and with the unlikely ones folded."""
        is_start = step.name == self.workflow.start
        goes_on, is_meeting = bool(step.flows), len(self.workflow.graph.predecessors[step.name]) > 1
        folded = {"show": is_start, "outcomes": is_start, "status": goes_on, "ending": goes_on}
        folded["join"] = not (is_meeting and goes_on)
        unused = ("assign",) * (is_start and not self.workflow.schedule) if step.task else ("description", "list")
        unused += ("late", *("waiting",) * (not step.work.parks), *("until", "allow_empty") * (not step.for_each))
        return [
            key.but(is_rare=folded.get(key.name, key.is_rare))
            for key in (STEP_KEYS[0], *keys_of_kind(type(step.work)), *STEP_KEYS[1:])
            if key.name in data or key.name not in unused
        ]

    def step(self, step: model.Step, data: Data) -> Panel:
        panel = self.over(self.step_keys(step, data or {}), step, data or {}, OWN_PAGES)
        if not step.ending or step.ending.result is not model.Result.REFUSED:
            return panel
        shown = [replace(each, is_rare=False) if each.key == "ending.reason" else each for each in panel.controls]
        return replace(panel, controls=shown)

    def flow(self, step: model.Step, data: Data) -> Panel:
        """Make a route's panel. The outcome has a menu of its own, so that a further condition cannot replace it."""
        flow = {"to": data} if isinstance(data, str) else data or {}
        shown = [
            replace(each, vocabulary=self.placing(step).on_leaving) if isinstance(each, Condition) else each
            for each in self.controls_for(FLOW_KEYS, step, data=flow)
        ]
        if not (outcomes := self.ways_out(step)):
            return Panel(shown, flow)
        if data is None and (lapse := _lapse_without_route(step)) in outcomes:
            # With "any outcome", the new route would be taken along with the usual one.
            flow = {"outcome": lapse}
        outcome, rest = split_condition(step.name, flow.get("when"))
        if outcome in outcomes:
            flow = {key: value for key, value in (flow | {"outcome": outcome, "when": rest}).items() if value}
        return Panel(
            [
                Menu("outcome", {"": Message("Any outcome"), **outcomes}, name=Message("For the outcome")),
                *shown,
            ],
            flow,
        )

    def ways_out(self, step: model.Step) -> dict[str, str]:
        """Label the ways in which a step can end: its outcomes, and with or without an answer."""
        tests = {test: label.in_language(self.language) for test, label in lapses.lapse_tests(step).items()}
        return {} if step.for_each else self.placing(step).on_leaving.reader.terms.outcomes(step) | tests

    def timeout(self, step: model.Step, data: Data, is_new: bool = False) -> Panel:
        shown = self.controls_for((*WHEN_KEYS, *TIMEOUT_ACTIONS[data["do"]].keys), step, data=data)
        # A deadline seldom goes to the applicant.
        shown = [replace(each, first="role") if isinstance(each, People) else each for each in shown]
        if is_new and data["do"] == "resume" and not step.for_each:
            others = self._titles([other for other in self.workflow.steps.values() if other is not step])
            choices: Choices = {"": Message("To be chosen later"), **others}
            hint = Message("The routes that this step already has are kept for the cases that did not run out of time.")
            shown.append(Menu("then", choices, name=Message("Where the case goes then"), hint=hint))
        return Panel(shown, data, ("do",))

    def fitted(self, key: Key, step: model.Step, holder: Data) -> Key:
        """Give the key with the syntax that it has at this place, such as a menu of this table's columns."""
        if not key.syntax.fitted:
            return key
        return key.but(syntax=key.syntax.fitted(Surroundings(self.workflow, step, holder, self.language)))

    @staticmethod
    def has_entries(syntax: Syntax[Any]) -> bool:
        """Say whether a value is a map, or a list of mappings. Each entry then has a page."""
        return not syntax.input and (is_record(syntax.entry) if syntax.entry else bool(syntax.values))

    def controls_for(
        self, keys: Iterable[Key], step: model.Step, field: str | None = None, data: Data = None
    ) -> list[Control]:
        """Make a control for each key that has a label, those inside another key included."""
        shown: list[Control] = []
        for key in (self.fitted(each, step, data or {}) for each in keys):
            written = (data or {}).get(key.name)
            if is_record(key.syntax) and key.syntax.input is not Input.PAGE:
                shown += self._inner_controls(key, step, field, lengthened(written, key.syntax))
            elif key.label and (control := self._control_of(key, step, field, written)):
                control = replace(control, name=key.label, hint=key.hint, is_needed=key.is_required)
                shown.append(replace(control, is_rare=key.is_rare, fold=key.fold))
        return shown

    def _inner_controls(self, key: Key, step: model.Step, field: str | None, written: Data) -> list[Control]:
        keys, has_short = (
            list(key.syntax.keys_of(written or {}).values()),
            key.syntax.input and not key.syntax.short_for,
        )
        items = (written or {}).get("for_each")
        panels = replace(self, items=items) if isinstance(items, str) else self
        if has_short:
            keys.insert(0, key.but(name=SHORT, syntax=key.syntax.but(keys=()), is_required=False))
        return [
            replace(
                inner,
                key=f"{key.name}.{inner.key}",
                is_needed=inner.is_needed and key.is_required and not has_short,
                is_essential=inner.is_essential or (inner.is_needed and not has_short),
                is_rare=inner.is_rare or key.is_rare,
                fold=inner.fold or key.fold,
            )
            for inner in panels.controls_for(keys, step, field, written)
        ]

    def _control_of(self, key: Key, step: model.Step, field: str | None, written: Data) -> Control | None:
        syntax, name = key.syntax, key.name
        if self.has_entries(syntax):
            return Entries(name, self.captions(key, step, written), key.adding)
        if syntax.entry and not syntax.input:
            row = self.fitted(key.but(syntax=syntax.entry), step, {})
            first, further = (self._control_of(x, step, field, written) for x in (row, row.but(is_required=False)))
            if isinstance(further, People):
                further = replace(further, first="")
            return first and further and Several(name, first if key.is_required else further, further)
        if not syntax.input:
            return None
        if syntax.input is Input.MENU:
            return self._menu(key, written)
        control = self._control(key, syntax.input, step, field)
        return Either(name, self._choices(key), {syntax.otherwise: control}) if syntax.otherwise else control

    def _choices(self, key: Key) -> Choices:
        """List a menu's choices. It begins with a blank, so that nothing is chosen for the author."""
        on_site = self.site_names(key.syntax.names) if key.syntax.names else {}
        return {"": Message("Choose…") if key.is_required else Message("None"), **key.syntax.choices, **on_site}

    def _menu(self, key: Key, written: Data) -> Menu:
        choices = self._choices(key)
        defaults = [word for word in key.syntax.schema.get("enum", ()) if word not in choices]
        if "" not in key.syntax.choices:
            choices, defaults = {**choices, **{word: word for word in defaults}}, []
        others = {
            word: word for word in as_list(written) if isinstance(word, str) and word not in (*choices, *defaults)
        }
        return Menu(key.name, {**choices, **others}, redraws=key.syntax.names is Names.TABLES, defaults=defaults)

    def captions(self, key: Key, step: model.Step, data: Data) -> list[str]:
        """Say in a few words what each entry of a list or a map is."""
        captions = Captions(Surroundings(self.workflow, step, {}, self.language), self.placing(step))
        if key.syntax.entry:
            return [captions.of_entry(each, key.syntax.entry) or str(n) for n, each in enumerate(as_list(data), 1)]
        names = self._choices(key.entry_name) if data and key.entry_name else {}
        syntax = key.syntax.values or NODE
        return [captions.of_named(names.get(name, name), each, syntax) for name, each in (data or {}).items()]

    def _control(self, key: Key, input: Input, step: model.Step, field: str | None) -> Control:
        name, none = key.name, {"": Message("None")}
        match input:
            case Input.LINE:
                if not key.syntax.names:
                    return Control(name)
                return Suggesting(name, {**key.syntax.choices, **self.site_names(key.syntax.names)})
            case Input.FIGURE:
                return Figure(name)
            case Input.PAGE:
                return Link(name)
            case Input.TICKS:
                return Checkboxes(name, key.syntax.choices)
            case Input.ITEMS:
                formula = self._control(key, Input.FORMULA, step, field)
                ways = {
                    Message("Each of these, separated by commas"): Words(name),
                    Message("Each of a list in the answers"): formula,
                }
                return Either(name, {"": Message("It is done once")}, ways)
            case Input.FORMULA | Input.BOUND | Input.CONDITION | Input.TEXT | Input.LONG_TEXT:
                return self.placing(step, field).control(key, input)
            case Input.FLAG:
                return Flag(name, bool(key.default))
            case Input.MENU:
                return self._menu(key, None)
            case Input.DURATION:
                return DurationInput(name)
            case Input.OPTIONS | Input.OUTCOMES:
                return Options(name, input is Input.OUTCOMES)
            case Input.OUTCOME:
                return Menu(name, {**none, **outcomes}) if (outcomes := self._outcomes(step)) else Control(name)
            case Input.REQUIRED:
                return Required(name, self._outcomes(step))
            case Input.PEOPLE:
                return self.people(name, step=step)
            case Input.STEP:
                return Menu(name, {"": "", **self._titles(list(self.workflow.steps.values()))})
            case Input.STEPS:
                waiting = [other for other in self.workflow.steps.values() if other.work.parks]
                return Checkboxes(name, self._titles(waiting), {})
            case Input.ANSWERS:
                earlier = [other for other in self._before(step) if other.work.markers]
                finer = {each.name: {f"{each.name}.{x}": self._label(each, x) for x in each.fields} for each in earlier}
                return Checkboxes(name, self._titles(earlier), finer)
            case Input.EMAIL_ANSWER:
                answers = {at.strip("{ }"): label for at, label in self._address_fields().items()}
                return Either(
                    name, {**none, **answers}, {Message("Formula"): self._control(key, Input.FORMULA, step, field)}
                )
        assert_never(input)

    def field(self, step: model.Step, data: Data) -> Panel:
        kind = type_of(data)
        panel = self.over(
            kind.keys, step, {**data, "type": kind.name}, ("name", "type", "fields"), data.get("name", "")
        )
        shown = list(panel.controls)
        if kind.holds_answer and not kind.holds_fields:
            others = {
                name: each.label for name, each in field_types().items() if each.holds_answer and not each.holds_fields
            }
            shown.insert(1, Menu("type", others, redraws=True))
        return replace(panel, controls=shown)

    def people(self, key: str, first: str = "applicant", step: model.Step | None = None) -> Control:
        if self.is_outside_steps:
            return People(key, {}, "role", is_about_case=False)
        answers: dict[str, Message | str] = {**self._address_fields()}
        if step and step.for_each:
            answers["{{ item }}"] = Message("Each address of the list")
        return People(key, answers, first, bool(self.workflow.team), is_needed=first != "applicant")

    def correctors(self, step: model.Step) -> dict[str, str]:
        earlier = [] if step.name == self.workflow.start else self._before(step)
        return self._titles([other for other in earlier if other.task])

    def placing(self, step: model.Step, field: str | None = None) -> Placing:
        """Give what knows the answers that can be named on a step, or on one of its questions."""
        if (place := (step.name, field, self.is_outside_steps, self.is_after_step, self.items)) not in self._placings:
            own = None if self.is_outside_steps or self.is_after_step else step
            earlier = list(self.workflow.steps.values()) if self.is_outside_steps else self._before(step)
            earlier += [step] * self.is_after_step
            self._placings[place] = Placing(self.workflow, self.language, own, earlier, field, self.items)
        return self._placings[place]

    def _before(self, step: model.Step) -> list[model.Step]:
        """List the steps that can have run by then; all of them, for a step that nothing leads to yet."""
        found = self.workflow.graph.leading_to(step.name)
        if self.is_outside_steps or (not found and step.name != self.workflow.start):
            found = set(self.workflow.steps)
        return [other for other in self.workflow.steps.values() if other.name in found and other is not step]

    def _titles(self, steps: list[model.Step]) -> dict[str, str]:
        return Surroundings(self.workflow, self.first_step, {}, self.language).titles(steps)

    def _label(self, step: model.Step, name: str) -> str:
        return label.render(self.language) if (label := step.fields[name].label) else name

    def _outcomes(self, step: model.Step) -> dict[str, str]:
        return {name: text.render(self.language) for name, text in step.work.options_of("outcome").items()}

    def _address_fields(self) -> dict[str, str]:
        return {
            f"{{{{ {step.name}.{name} }}}}": self._label(step, name)
            for step in self.workflow.steps.values()
            for name, field in step.fields.items()
            if field.kind.is_email and not step.for_each
        }
