"""Ready-made changes to a workflow's steps. Each one leaves a sound workflow sound."""

from collections.abc import Sequence

from portal.designer.editing.document import YamlDocument
from portal.designer.editing.fields import add_field
from portal.designer.editing.naming import every_field, forget, free_name
from portal.designer.editing.only_if import remove_condition
from portal.designer.editing.outline import Data, as_list
from portal.designer.editing.routes import (
    Flow,
    add_flow,
    divert,
    flows_of,
    gated_by,
    graph_of,
    join_condition,
    put_flows,
    result_of,
    shortest,
    usual_flows,
)
from portal.designer.editing.spelling import inline
from portal.errors import Refusal
from portal.i18n import Message
from portal.workflow.model import Result

_ENDINGS = {Result.GRANTED: ("accepted", Message("Accepted")), Result.REFUSED: ("refused", Message("Refused"))}


class StepInUse(Refusal):
    """Its message names steps as the file does."""


def blank_workflow(key: str, title: Data) -> str:
    document = YamlDocument(f"format: 1\nkey: {inline(key)}\n")
    email = {"name": "email", "type": "email", "label": Message("Your email").in_every_language()}
    request = {"title": Message("Your request").in_every_language(), "form": [email]}
    document.update((), {"title": title, "start": "request", "applicant": "request.email"})
    document.put(("steps",), {"request": request})
    return document.text


def _create(document: YamlDocument, keys: dict[str, Data], after: str | None = None) -> str:
    name = free_name(keys["title"], document.get(("steps",)), "step")
    document.put(("steps", name), keys, after)
    return name


def _ending(document: YamlDocument, result: Result) -> str:
    """Find the step where the workflow has this ending, or add one."""
    steps, (name, title) = document.get(("steps",)), _ENDINGS[result]
    if found := [each for each in (name, *steps) if result_of(document, each) == result]:
        return _first_of_refusal(document, found[0]) if result is Result.REFUSED else str(found[0])
    if name in steps:
        ahead = {name, *graph_of(document).reachable_from(name)}
        if not any((steps[each] or {}).keys() & {"join", "form", "outcomes", "ending"} for each in ahead):
            return name
    return add_ending(document, title.in_every_language(), result)


def _first_of_refusal(document: YamlDocument, ending: str) -> str:
    """Go back over the mails and letters through which every refusal passes, so that one more passes there too."""
    graph, passed = graph_of(document), [ending]
    while len(before := set(graph.predecessors[passed[-1]]) - set(passed)) == 1:
        keys = document.get(("steps", name := before.pop())) or {}
        if not keys.keys() & {"notify", "document"} or flows_of(document, name) != [{"to": passed[-1]}]:
            break
        passed.append(name)
    return passed[-1]


def add_ending(document: YamlDocument, title: Data, result: str | None = None) -> str:
    ending: dict[str, Data] = {"ending": str(result)} if result else {}
    return _create(document, {"title": title, "status": title} | ending)


def _usual_way(document: YamlDocument, step: str) -> list[Flow]:
    return [{"to": flow["to"]} for flow in usual_flows(document, step)]


def insert_step(document: YamlDocument, after: str, keys: dict[str, Data]) -> str:
    onward = shortest(_usual_way(document, after))
    # A case that completes shows the status of its ending or, if it has none, of its last step.
    is_kept = _is_task(document, after) or result_of(document, after)
    status = None if is_kept else document.get(("steps", after, "status"))
    name = _create(document, keys | ({"next": onward} if onward else {"status": status} if status else {}), after)
    divert(document, after, [name])
    return name


def change_copies_of_status(document: YamlDocument, step: str, new: Data) -> None:
    """Give a step's new status to the steps right after it that only repeat its old one, and would hide it."""
    old, seen = document.get(("steps", step, "status")), {step}
    while old and len(flows := flows_of(document, step)) == 1 and (step := flows[0]["to"]) not in seen:
        status = document.get(("steps", step, "status"))
        if status not in (None, old) or _is_task(document, step) or len(graph_of(document).predecessors[step]) > 1:
            return
        seen.add(step)
        document.update(("steps", step), {"status": new} if status else {})


def add_apart(document: YamlDocument, keys: dict[str, Data]) -> str:
    """Add a step that nothing leads to yet."""
    return _create(document, keys)


def add_on_cancel(document: YamlDocument, keys: dict[str, Data]) -> str:
    """Add a step before those that already follow a cancellation."""
    onward = document.get(("on_cancel",))
    document.put(("on_cancel",), name := _create(document, keys | ({"next": onward} if onward else {})), after="start")
    return name


def _is_task(document: YamlDocument, step: str) -> bool:
    return bool((document.get(("steps", step)) or {}).keys() & {"form", "outcomes"})


def _onward(document: YamlDocument, step: str) -> list[Flow]:
    return _usual_way(document, step) or [{"to": _ending(document, Result.GRANTED)}]


def _comment(required: Data) -> dict[str, Data]:
    return {
        "name": "comment",
        "type": "textarea",
        "required": required,
        "label": Message("Comment").in_every_language(),
    }


def _read_by_review(document: YamlDocument, after: str) -> list[str]:
    """List the request, and the decisions that every case has had once it is past this step."""
    start, passed = document.get(("start",)), graph_of(document).dominators.get(after, {after})
    steps = document.get(("steps",)).items()
    return [start, *(name for name, keys in steps if name in passed and name != start and "outcomes" in (keys or {}))]


def _review(title: Data, assign: Data, show: list[str]) -> dict[str, Data]:
    return {
        "title": title,
        "status": Message("Under review").in_every_language(),
        "assign": assign,
        "show": list(show),
    }


def _add_decision(document: YamlDocument, after: str, review: dict[str, Data], onward: list[Flow]) -> str:
    refused, name = _ending(document, Result.REFUSED), free_name(review["title"], document.get(("steps",)), "step")
    # With no "else", a new outcome or a silence has no flow: the check says so, and a case stops for staff.
    refusal = {"to": refused, "when": join_condition(name, "reject", None), "withdraw": "true"}
    keys = {
        "form": [_comment(["reject"])],
        "outcomes": {
            "approve": Message("Approve").in_every_language(),
            "reject": Message("Refuse").in_every_language(),
        },
        "next": [refusal, *({**flow, "when": join_condition(name, "approve", None)} for flow in onward)],
    }
    return _create(document, review | keys, after)


def add_approval(document: YamlDocument, after: str, title: Data, assign: Data) -> str:
    name = _add_decision(
        document, after, _review(title, assign, _read_by_review(document, after)), _onward(document, after)
    )
    divert(document, after, [name])
    return name


def add_parallel_review(document: YamlDocument, after: str, reviews: Sequence[tuple[Data, Data]]) -> str:
    """Add reviews, each a title with who answers. All must approve; one refusal ends the case."""
    keys = {"title": Message("All have approved").in_every_language(), "join": "all"}
    join = _create(document, keys | {"next": shortest(_onward(document, after))}, after)
    names, show = list[str](), _read_by_review(document, after)
    for title, assign in reviews:
        names.append(
            _add_decision(document, names[-1] if names else after, _review(title, assign, show), [{"to": join}])
        )
    if document.get(("steps", after, "split")) == "first":
        fork = _create(document, {"title": Message("Under review").in_every_language(), "next": names}, after)
        divert(document, after, [fork])
    else:
        divert(document, after, names)
    return names[0]


def add_vote(document: YamlDocument, after: str, title: Data, voters: Sequence[str], needed: int | None) -> str:
    """Add a vote, which stops as soon as it is settled either way. None asks for a majority, whoever votes later."""
    if needed is not None and not 1 <= needed <= len(voters):
        raise Refusal(Message("The votes needed must be from 1 to the number of voters, %(count)s.", count=len(voters)))
    onward, refused = _onward(document, after), _ending(document, Result.REFUSED)
    name = free_name(title, document.get(("steps",)), "step")
    ayes = f'sum(ballot.outcome == "yes" for ballot in {name})'
    is_carried = f"{ayes} >= {needed}" if needed else f"{ayes} > len({name}) / 2"
    is_settled = f"{is_carried} or {ayes} + remaining < {needed}" if needed else {"outcome": "yes", "count": "majority"}
    keys = {
        "for_each": list(voters),
        "outcomes": {"yes": Message("For").in_every_language(), "no": Message("Against").in_every_language()},
        "until": is_settled,
        "next": [
            *({**flow, "when": is_carried} for flow in onward),
            {"to": refused, "else": "true", "withdraw": "true"},
        ],
    }
    _create(document, _review(title, {"email": "{{ item }}"}, _read_by_review(document, after)) | keys, after)
    divert(document, after, [name])
    return name


def add_send_back(document: YamlDocument, step: str, to: str) -> None:
    """Add an outcome that needs a comment, which the person who corrects will read."""
    path = ("steps", step)
    written = document.get((*path, "outcomes")) or {"approve": Message("Approve").in_every_language()}
    outcomes = written if isinstance(written, dict) else dict.fromkeys(as_list(written))
    outcome = free_name("revise", outcomes, "")
    document.put((*path, "outcomes"), outcomes | {outcome: Message("Send back for correction").in_every_language()})
    fields = every_field(document.get((*path, "form")), (*path, "form"))
    comment = next((at for at, field in fields if field.get("name") == "comment"), None)
    if not comment:
        comment = add_field(document, (*path, "form"), "textarea", "comment")
        document.put(comment, _comment([outcome]))
    elif isinstance(document.get((*comment, "required")), list):
        document.append((*comment, "required"), outcome)
    if not flows_of(document, step):
        divert(document, step, [_ending(document, Result.GRANTED)])
    add_flow(document, step, {"to": to, "when": join_condition(step, outcome, None), "withdraw": "true"})
    if not {step, f"{step}.comment"} & set(as_list(document.get(("steps", to, "show")))):
        document.append(("steps", to, "show"), f"{step}.comment")


def _refuse_if_it_guards(document: YamlDocument, step: str) -> None:
    """Keep a step without which a decision would go nowhere, or one approval of several would be enough."""
    before = sorted(set(graph_of(document).predecessors[step]))
    if before and result_of(document, step):
        raise StepInUse(
            Message(
                "This step grants or refuses the request. First change the routes of: %(steps)s.",
                steps=", ".join(before),
            )
        )
    if len(before) > 1 and document.get(("steps", step, "join")) not in (None, "none") and flows_of(document, step):
        raise StepInUse(
            Message(
                "This step makes branches wait for each other. First change the routes of: %(steps)s.",
                steps=", ".join(before),
            )
        )


def remove_step(document: YamlDocument, step: str) -> None:
    """Remove a step. What led to it now leads where it usually led."""
    if step == document.get(("start",)):
        raise Refusal(Message("The first step cannot be removed."))
    if gated := gated_by(document, step):
        # Its usual way is past the step that it guards, which every case would then skip.
        remove_condition(document, gated)
        return
    remove_condition(document, step)
    _refuse_if_it_guards(document, step)
    onward = [flow["to"] for flow in usual_flows(document, step) if flow["to"] != step]
    for other in document.get(("steps",)):
        flows, kept = flows_of(document, other), list[Flow]()
        targets = [flow["to"] for flow in flows if flow["to"] != step]
        for flow in flows:
            # One branch of several simply goes: joining its two ends would add a short cut past the others.
            is_branch = "when" not in flow and any("when" not in each and each["to"] != step for each in flows)
            bridges = [] if is_branch else [{**flow, "to": to} for to in onward if "when" in flow or to not in targets]
            kept += bridges if flow["to"] == step else [flow]
        put_flows(document, other, kept)
    if document.get(("on_cancel",)) == step:
        document.update((), {"on_cancel": next(iter(onward), None)})
    forget(document, (step,))
    document.remove(("steps", step))
