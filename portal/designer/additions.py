"""The ready-made moves offered on a step. Each says what it asks, and what it does."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from portal.designer.controls.people import AddressList
from portal.designer.controls.plain import Control, Flag, Inputs, Menu
from portal.designer.controls.texts import TextInputs
from portal.designer.editing import procedure, routes, signatures
from portal.designer.editing.document import YamlDocument
from portal.designer.editing.naming import name_from
from portal.designer.editing.outline import Data
from portal.designer.panel import Panel
from portal.designer.panels import Panels, keys_of_kind
from portal.i18n import Message
from portal.loader.endings import RESULT_CHOICES
from portal.steps import KINDS
from portal.steps.base import Offer, Work
from portal.workflow.keys import EXPRESSION, LONG_TEXT, WORD, Key
from portal.workflow.menus import among, any_document
from portal.workflow.model import Step

Given = dict[str, Data]

_REVIEWS = {
    "first": Message("Title of the first review"),
    "second": Message("Title of the second review"),
    "third": Message("Title of the third review"),
}
_OUTCOME = "outcome:"
_THIRD = Message("Add a third review")
_TITLE = TextInputs("title", is_needed=True)
_POSITION = Menu(
    "position",
    {
        "": Message("Right after this step"),
        "apart": Message("On its own: I will add a route to it"),
        "on_cancel": Message("When the case is cancelled or withdrawn"),
    },
    name=Message("When it happens"),
)


@dataclass(frozen=True)
class Addition:
    label: Message
    explanation: Message
    controls: Callable[[Panels, Step], list[Control] | Panel]
    apply: Callable[[YamlDocument, str, Given], str]  # returns the step to open next
    suits: Callable[[Panels, Step], bool] = lambda panels, step: True
    is_rare: bool = False  # listed in a fold

    def panel(self, panels: Panels, step: Step, typed: Inputs | None = None) -> Panel:
        if isinstance(shown := self.controls(replace(panels, is_after_step=True), step), Panel):
            return shown
        if typed and not any(value for name, value in typed.items() if name.startswith("third.title")):
            shown = [control for control in shown if not control.key.startswith("third.")]
        return Panel(shown, {})


def _review_controls(panels: Panels, step: Step) -> list[Control]:
    shown: list[Control] = []
    for key, name in _REVIEWS.items():
        title = TextInputs(f"{key}.title", name=name, is_needed=key != "third")
        who = replace(panels.people(f"{key}.assign", "role"), name=Message("Who answers"))
        shown += [replace(each, is_rare=key == "third", fold=_THIRD) for each in (title, who)]
    return shown


def _add_reviews(document: YamlDocument, step: str, given: Given) -> str:
    reviews = [(given[key]["title"], given[key]["assign"]) for key in _REVIEWS if key in given]
    return procedure.add_parallel_review(document, step, reviews)


def _vote_controls(panels: Panels, step: Step) -> list[Control]:
    voters = AddressList("voters", name=Message("Voters"), hint=Message("Email addresses, separated by commas."))
    half = Message("Leave blank for more than half of the voters.")
    return [_TITLE, voters, Control("needed", name=Message("Votes in favour needed"), hint=half)]


def _add_vote(document: YamlDocument, step: str, given: Given) -> str:
    needed = given.get("needed")
    count = needed and (int(needed) if needed.isdecimal() and len(needed) < 6 else 0)
    return procedure.add_vote(document, step, given["title"], given["voters"], count)


def _send_back(document: YamlDocument, step: str, given: Given) -> str:
    procedure.add_send_back(document, step, given["to"])
    return step


def _form_step(document: YamlDocument, step: str, given: Given) -> str:
    return _place_step(document, step, given | {"show": [document.get(("start",))], "form": []})


def _place_step(document: YamlDocument, step: str, given: Given) -> str:
    keys = {key: value for key, value in given.items() if key != _POSITION.key}
    match given.get(_POSITION.key):
        case "apart":
            return procedure.add_apart(document, keys)
        case "on_cancel":
            return procedure.add_on_cancel(document, keys)
    return procedure.insert_step(document, step, keys)


def _add_letter(document: YamlDocument, step: str, given: Given) -> str:
    body = [given.pop("text")]
    return _place_step(document, step, given | {"document": {"title": given["title"], "body": body}})


def _letter_controls(panels: Panels, step: Step) -> list[Control]:
    text = Key("text", LONG_TEXT, "", Message("First paragraph"), is_required=True)
    return [_TITLE, *panels.controls_for([text], step), _POSITION]


def _signature_controls(panels: Panels, step: Step) -> list[Control]:
    signed = Key("signed", among(WORD, any_document), "", Message("Document to sign"), is_required=True)
    declining = Flag("may_decline", True, name=Message("They may decline to sign, which refuses the request"))
    return [_TITLE, *panels.controls_for([signed], step), panels.people("assign"), declining]


def _add_signature(document: YamlDocument, step: str, given: Given) -> str:
    assign, may_decline = given.get("assign", "applicant"), "may_decline" not in given
    return signatures.add_signature(document, step, given["title"], assign, given["signed"], may_decline)


def _value_controls(panels: Panels, step: Step) -> list[Control]:
    value = Key("value", EXPRESSION, "", Message("Formula"), is_required=True)
    name = Key("name", WORD, "", Message("Name of the value"), is_required=True)
    return [_TITLE, *panels.controls_for([name, value], step), _POSITION]


def _add_value(document: YamlDocument, step: str, given: Given) -> str:
    values = {name_from(given.pop("name"), ()): given.pop("value")}
    return _place_step(document, step, given | {"set": values})


def _ending_controls(panels: Panels, step: Step) -> list[Control]:
    cases = {"": Message("None yet: I will add a route to it")}
    for outcome, label in panels.ways_out(step).items():
        cases[f"{_OUTCOME}{outcome}"] = Message("Those whose outcome is “%(outcome)s”", outcome=label)
    if all(flow.when for flow in step.flows):
        cases["rest"] = Message("Those that take no other route") if step.flows else Message("Every case")
    return [
        _TITLE,
        Menu("result", RESULT_CHOICES, name=Message("Decision on reaching this step")),
        Menu("cases", cases, name=Message("Cases that go there from this step")),
    ]


def _add_ending(document: YamlDocument, step: str, given: Given) -> str:
    flow = {"to": procedure.add_ending(document, given["title"], given.get("result"))}
    if (cases := given.get("cases", "")).startswith(_OUTCOME):
        routes.add_flow(document, step, routes.compose_flow(document, step, flow | {"outcome": cases[len(_OUTCOME) :]}))
    elif cases:
        routes.add_flow(document, step, flow | {"else": "true"} if routes.flows_of(document, step) else flow)
    return step


def _is_undecided(panels: Panels, step: Step) -> bool:
    """Say whether a decision is still to come. After an ending such as "Accepted", nothing is left to approve."""
    passed = panels.workflow.graph.dominators.get(step.name, {step.name})
    return bool(step.flows or step.task) and not any(panels.workflow.steps[name].ending for name in passed)


_READY_MADE = {
    "approval": Addition(
        Message("Add an approval"),
        Message("One person approves or refuses. A refusal ends the case."),
        lambda panels, step: [_TITLE, panels.people("assign", "role")],
        lambda document, step, given: procedure.add_approval(document, step, given["title"], given["assign"]),
        suits=_is_undecided,
    ),
    "parallel": Addition(
        Message("Add a parallel review"),
        Message("Several people decide at the same time. All must approve, and one refusal ends the case."),
        _review_controls,
        _add_reviews,
        suits=_is_undecided,
    ),
    "vote": Addition(
        Message("Add a vote"),
        Message("Each voter gets a link. The vote stops as soon as it is settled either way."),
        _vote_controls,
        _add_vote,
        suits=_is_undecided,
    ),
    "send-back": Addition(
        Message("Allow sending back for correction"),
        Message("A new outcome returns the case with a comment, and stops the other open tasks."),
        lambda panels, step: [Menu("to", panels.correctors(step), name=Message("Send back to"), is_needed=True)],
        _send_back,
        suits=lambda panels, step: bool(step.task and not step.for_each and panels.correctors(step)),
    ),
    "form": Addition(
        Message("Add a form to fill in"),
        Message("Someone gives more information. You choose the questions next."),
        lambda panels, step: [_TITLE, panels.people("assign"), _POSITION],
        _form_step,
    ),
    "letter": Addition(
        Message("Add a letter"),
        Message("A PDF is drawn up from the answers. An email can then carry it."),
        _letter_controls,
        _add_letter,
    ),
    "signature": Addition(
        Message("Add a signature"),
        Message("Someone signs a letter that was drawn up earlier. It is sealed after the last signature."),
        _signature_controls,
        _add_signature,
        suits=lambda panels, step: any(each.work.document for each in panels.workflow.steps.values()),
        is_rare=True,
    ),
    "compute": Addition(
        Message("Add a calculation"),
        Message("Values are worked out from the answers, for the later steps to use."),
        _value_controls,
        _add_value,
        is_rare=True,
    ),
    "ending": Addition(
        Message("Add an ending"),
        Message("A last step, whose title the applicant sees."),
        _ending_controls,
        _add_ending,
    ),
}


def additions() -> dict[str, Addition]:
    offered = {kind.offer.name: _step_of(kind.offer, kind) for kind in KINDS if kind.offer}
    return _READY_MADE | offered


def _step_of(offer: Offer, kind: type[Work]) -> Addition:
    def panel(panels: Panels, step: Step) -> Panel:
        own = panels.over(keys_of_kind(kind), step, {}).without_links()
        return replace(own, controls=[_TITLE, *own.controls, _POSITION])

    return Addition(offer.label, offer.explanation, panel, _place_step, is_rare=not offer.is_common)
