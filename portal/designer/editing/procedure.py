"""Ready-made changes to a workflow's steps. Each one leaves a sound workflow sound."""

from collections.abc import Sequence

from portal.designer.editing.document import Document
from portal.designer.editing.fields import add_field
from portal.designer.editing.naming import every_field, forget, free_name
from portal.designer.editing.outline import Data, as_list
from portal.designer.editing.spelling import inline
from portal.designer.editing.texts import everywhere
from portal.errors import Refusal
from portal.i18n import Message


def blank_workflow(key: str, title: Data) -> str:
    document = Document(f"format: 1\nkey: {inline(key)}\n")
    email = {"name": "email", "type": "email", "label": everywhere(Message("Your email"))}
    request = {"title": everywhere(Message("Your request")), "form": [email]}
    document.update((), {"title": title, "start": "request", "applicant": "request.email"})
    document.put(("steps",), {"request": request})
    return document.text


def flows_of(document: Document, step: str) -> list[dict[str, Data]]:
    written = as_list(document.get(("steps", step, "next")))
    return [{"to": flow} if isinstance(flow, str) else flow for flow in written]


def _put_flows(document: Document, step: str, flows: list[dict[str, Data]]) -> None:
    if flows != flows_of(document, step):
        document.update(("steps", step), {"next": _shortest(flows)})


def _shortest(flows: list[dict[str, Data]]) -> Data:
    written = [flow["to"] if len(flow) == 1 else flow for flow in flows]
    return written[0] if len(written) == 1 and isinstance(written[0], str) else written or None


def add_flow(document: Document, step: str, flow: dict[str, Data]) -> None:
    """A route for one of the step's own outcomes is meant instead of the usual way, not as well as it."""
    flows = flows_of(document, step)
    if f"{step}.outcome" in flow.get("when", ""):
        flows = [each if "when" in each else {**each, "else": "true"} for each in flows]
    place = next((place for place, each in enumerate(flows) if "when" in flow and "when" not in each), len(flows))
    _put_flows(document, step, [*flows[:place], flow, *flows[place:]])


def _create(document: Document, keys: dict[str, Data], after: str | None = None) -> str:
    name = free_name(keys["title"], document.get(("steps",)), "step")
    document.put(("steps", name), keys, after)
    return name


def _ending(document: Document, name: str, title: Message) -> str:
    """The workflow's step of that name if it is an ending, else a new one."""
    steps = document.get(("steps",))
    if name in steps and not (steps[name] or {}).keys() & {"next", "join", "form", "outcomes"}:
        return name
    return add_ending(document, everywhere(title))


def add_ending(document: Document, title: Data) -> str:
    return _create(document, {"title": title, "status": title})


def _usual_way(document: Document, step: str) -> list[dict[str, Data]]:
    """Where a step leads when nothing special happens."""
    return [{"to": flow["to"]} for flow in flows_of(document, step) if "when" not in flow]


def _divert(document: Document, step: str, targets: Sequence[str]) -> None:
    """Send a step's usual way to these steps instead."""
    flows = flows_of(document, step)
    usual = next((flow for flow in flows if "when" not in flow), {"else": "true"} if flows else {})
    special = [flow for flow in flows if "when" in flow]
    _put_flows(document, step, special + [{"to": "", **usual} | {"to": target} for target in targets])


def insert_step(document: Document, after: str, keys: dict[str, Data]) -> str:
    onward = _shortest(_usual_way(document, after))
    # A case that completes shows the status of its last step, so a new last step takes over an ending's.
    status = None if _is_task(document, after) else document.get(("steps", after, "status"))
    name = _create(document, keys | ({"next": onward} if onward else {"status": status} if status else {}), after)
    _divert(document, after, [name])
    return name


def _is_task(document: Document, step: str) -> bool:
    return bool((document.get(("steps", step)) or {}).keys() & {"form", "outcomes"})


def _onward(document: Document, step: str) -> list[dict[str, Data]]:
    return _usual_way(document, step) or [{"to": _ending(document, "accepted", Message("Accepted"))}]


def _comment(required: Data) -> dict[str, Data]:
    return {"name": "comment", "type": "textarea", "required": required, "label": everywhere(Message("Comment"))}


def _review(document: Document, title: Data, assign: Data) -> dict[str, Data]:
    return {
        "title": title,
        "status": everywhere(Message("Under review")),
        "assign": assign,
        "show": [document.get(("start",))],
    }


def _add_decision(document: Document, after: str, title: Data, assign: Data, onward: list[dict[str, Data]]) -> str:
    refused, name = _ending(document, "refused", Message("Refused")), free_name(title, document.get(("steps",)), "step")
    refusal = {"to": refused, "when": f'{name}.outcome == "reject"', "withdraw": "true"}
    keys = {
        "form": [_comment(["reject"])],
        "outcomes": {"approve": everywhere(Message("Approve")), "reject": everywhere(Message("Refuse"))},
        "next": [refusal, *({**flow, "else": "true"} for flow in onward)],
    }
    return _create(document, _review(document, title, assign) | keys, after)


def add_approval(document: Document, after: str, title: Data, assign: Data) -> str:
    name = _add_decision(document, after, title, assign, _onward(document, after))
    _divert(document, after, [name])
    return name


def add_parallel_review(document: Document, after: str, reviews: Sequence[tuple[Data, Data]]) -> str:
    """`reviews` are titles with who answers. All must approve; one refusal ends the case."""
    keys = {"title": everywhere(Message("All have approved")), "join": "all"}
    join = _create(document, keys | {"next": _shortest(_onward(document, after))}, after)
    names: list[str] = []
    for title, assign in reviews:
        names.append(_add_decision(document, names[-1] if names else after, title, assign, [{"to": join}]))
    _divert(document, after, names)
    return names[0]


def add_vote(document: Document, after: str, title: Data, voters: Sequence[str], needed: int) -> str:
    """The vote stops as soon as it is settled either way."""
    if not 1 <= needed <= len(voters):
        raise Refusal(Message("The votes needed must be from 1 to the number of voters, %(count)s.", count=len(voters)))
    onward, refused = _onward(document, after), _ending(document, "refused", Message("Refused"))
    name = free_name(title, document.get(("steps",)), "step")
    ayes = f'sum(ballot.outcome == "yes" for ballot in {name})'
    keys = {
        "for_each": list(voters),
        "outcomes": {"yes": everywhere(Message("For")), "no": everywhere(Message("Against"))},
        "until": f"{ayes} >= {needed} or {ayes} + remaining < {needed}",
        "next": [
            {"to": refused, "when": f"{ayes} < {needed}", "withdraw": "true"},
            *({**flow, "else": "true"} for flow in onward),
        ],
    }
    _create(document, _review(document, title, {"email": "{{ item }}"}) | keys, after)
    _divert(document, after, [name])
    return name


def add_send_back(document: Document, step: str, to: str) -> None:
    """A new outcome that needs a comment, which the person who corrects will read."""
    path = ("steps", step)
    written = document.get((*path, "outcomes")) or {"approve": everywhere(Message("Approve"))}
    outcomes = written if isinstance(written, dict) else dict.fromkeys(as_list(written))
    outcome = free_name("revise", outcomes, "")
    document.put((*path, "outcomes"), outcomes | {outcome: everywhere(Message("Send back for correction"))})
    fields = every_field(document.get((*path, "form")), (*path, "form"))
    comment = next((at for at, field in fields if field.get("name") == "comment"), None)
    if not comment:
        comment = add_field(document, (*path, "form"), "textarea", "comment")
        document.put(comment, _comment([outcome]))
    elif isinstance(document.get((*comment, "required")), list):
        document.append((*comment, "required"), outcome)
    if not flows_of(document, step):
        _divert(document, step, [_ending(document, "accepted", Message("Accepted"))])
    add_flow(document, step, {"to": to, "when": f'{step}.outcome == "{outcome}"', "withdraw": "true"})
    if not {step, f"{step}.comment"} & set(as_list(document.get(("steps", to, "show")))):
        document.append(("steps", to, "show"), f"{step}.comment")


def remove_step(document: Document, step: str) -> None:
    """What led to it now leads where it usually led."""
    if step == document.get(("start",)):
        raise Refusal(Message("The first step cannot be removed."))
    onward = [flow["to"] for flow in _usual_way(document, step) if flow["to"] != step]
    for other in document.get(("steps",)):
        flows, kept = flows_of(document, other), list[dict[str, Data]]()
        targets = [flow["to"] for flow in flows if flow["to"] != step]
        for flow in flows:
            # One branch of several simply goes: joining its two ends would add a short cut past the others.
            is_branch = "when" not in flow and any("when" not in each and each["to"] != step for each in flows)
            bridges = [] if is_branch else [{**flow, "to": to} for to in onward if "when" in flow or to not in targets]
            kept += bridges if flow["to"] == step else [flow]
        _put_flows(document, other, kept)
    forget(document, (step,))
    document.remove(("steps", step))
