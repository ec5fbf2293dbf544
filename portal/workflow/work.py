"""Reads what a step does. Each kind is one entry of KINDS."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import time

from portal.durations import Duration
from portal.i18n import Message
from portal.workflow import limits, model
from portal.workflow.expressions import Expression, read_expression
from portal.workflow.fields import read_form, read_options
from portal.workflow.nodes import Keys, Node
from portal.workflow.text import Text, read_text

RETRY_KEYS = ("attempts", "retry_after")
WHEN_KEYS = ("after", "at", "time")


def read_assign(node: Node) -> model.Assign:
    if not node.is_mapping:
        if node.string() != "applicant":
            raise node.error(Message("Write applicant, {email: ADDRESS} or {role: NAME} here."))
        return model.Assign()
    keys = node.keys(("email", "role"))
    if len(keys.given) != 1:
        raise node.error(Message("Write applicant, {email: ADDRESS} or {role: NAME} here."))
    return model.Assign(role=keys["role"].word()) if "role" in keys else model.Assign(keys.each("email", _read_address))


def _read_address(node: Node) -> Text:
    if not node.is_mapping and re.fullmatch(r"item|\w+(\.\w+)+", node.string()):
        advice = Message('To take the address from an answer, write "{{ %(path)s }}".', path=node.string()[:80])
        raise node.error(advice)
    return read_text(node)


def read_when(keys: Keys) -> model.When:
    after = keys.optional("after", Node.duration) if "at" in keys else keys["after"].duration()
    return model.When(after, keys.optional("at", _read_date), keys.optional("time", _read_time))


def _read_date(node: Node) -> Expression:
    # A plain date would otherwise be read as a subtraction.
    is_literal = re.match(r"\d{4}-\d\d-\d\d", node.string())
    return read_expression(Node(repr(node.string()), node.line) if is_literal else node)


def _read_time(node: Node) -> time:
    if not (found := re.fullmatch(r"([01]?[0-9]|2[0-3]):([0-5][0-9])", node.string())):
        raise node.error(Message("Write a time as 09:00."))
    return time(int(found[1]), int(found[2]))


def read_call(keys: Keys, name_key: str = "call") -> model.Call:
    attempts = keys.optional("attempts", lambda node: node.integer(1, limits.ATTEMPTS)) or 3
    return model.Call(keys[name_key].word(), attempts, keys.optional("retry_after", Node.duration) or Duration(10, "s"))


def _read_task(keys: Keys) -> model.Task:
    mail = keys["mail"].keys(("subject", "body")) if "mail" in keys else Keys({}, keys.node)
    form = keys.optional("form", read_form) or ()
    return model.Task(
        form=form,
        outcomes=keys.optional("outcomes", lambda node: read_options(node, Text.from_name)) or {},
        assign=keys.optional("assign", read_assign) or model.Assign(),
        show=keys.each("show", _read_shown),
        rules=keys.each("rules", _read_rule),
        check_answers=keys.flag("check_answers"),
        drafts=keys.flag("drafts", default=any(each.type == "page" for each in form)),
        mail_subject=mail.optional("subject", read_text),
        mail_body=mail.optional("body", read_text),
        confirmation=keys.optional("confirmation", read_text),
    )


def _read_shown(node: Node) -> model.Shown:
    step, _, name = node.string().partition(".")
    return model.Shown(step, name or None, node.line)


def _read_rule(node: Node) -> model.Rule:
    keys = node.keys(("check", "message", "field"))
    return model.Rule(read_expression(keys["check"]), read_text(keys["message"]), keys.optional("field", Node.string))


def _read_wait(keys: Keys) -> model.Wait:
    node = keys["wait"]
    return model.Wait(read_when(node.keys(WHEN_KEYS)) if node.is_mapping else model.When(node.duration()))


def _read_expressions(node: Node) -> dict[str, Expression]:
    return {name.name(): read_expression(value) for name, value in node.entries()}


def _read_webhook(keys: Keys) -> model.Webhook:
    call = read_call(keys, "webhook")
    return model.Webhook(call.name, call.attempts, call.retry_after, keys.optional("with", _read_expressions) or {})


def _read_child(keys: Keys) -> model.Child:
    return model.Child(keys["workflow"].word(), keys.optional("with", _read_expressions) or {})


def _read_notify(step: Keys) -> model.Notify:
    keys = step["notify"].keys(("to", "subject", "body", "attach"))
    to = tuple(
        read_assign(entry) if entry.is_mapping or entry.value == "applicant" else model.Assign((_read_address(entry),))
        for entry in keys["to"].listed()
    )
    return model.Notify(to, read_text(keys["subject"]), read_text(keys["body"]), keys.each("attach", _read_shown))


def _read_document(step: Keys) -> model.Document:
    keys = step["document"].keys(("title", "body", "for_applicant"))
    body = tuple(map(_read_paragraph, keys["body"].listed()))
    return model.Document(read_text(keys["title"]), body, keys.flag("for_applicant", default=True))


def _read_paragraph(node: Node) -> model.Paragraph:
    if not node.key_lines.keys() & {"text", "when", "for_each"}:
        return model.Paragraph(read_text(node))
    keys = node.keys(("text", "when", "for_each"))
    when, for_each = keys.optional("when", read_expression), keys.optional("for_each", read_expression)
    return model.Paragraph(read_text(keys["text"]), when, for_each)


@dataclass(frozen=True)
class Kind:
    """`marks` are the keys that make a step of this kind; `keys` are those that may come with them."""

    marks: tuple[str, ...]
    keys: tuple[str, ...]
    read: Callable[[Keys], model.Work]
    parks: bool = False


KINDS = (
    Kind(
        ("form", "outcomes"),
        ("assign", "show", "rules", "check_answers", "drafts", "mail", "confirmation"),
        _read_task,
        parks=True,
    ),
    Kind(("wait",), (), _read_wait, parks=True),
    Kind(("signal",), (), lambda keys: model.Signal(keys["signal"].word()), parks=True),
    Kind(("call",), RETRY_KEYS, read_call, parks=True),
    Kind(("webhook",), ("with", *RETRY_KEYS), _read_webhook, parks=True),
    Kind(("workflow",), ("with",), _read_child, parks=True),
    Kind(("notify",), (), _read_notify),
    Kind(("set",), (), lambda keys: model.Compute(_read_expressions(keys["set"]))),
    Kind(("document",), (), _read_document),
)
PLAIN = Kind((), (), lambda keys: model.Work())
WORK_KEYS = tuple(dict.fromkeys(key for kind in KINDS for key in (*kind.marks, *kind.keys)))


def kind_of(keys: Keys) -> Kind:
    kind = next((kind for key in keys.given for kind in KINDS if key in kind.marks), PLAIN)

    def misplaced(key: str) -> Message:
        homes = [mark for other in KINDS if key in other.keys for mark in other.marks]
        if homes:
            return Message("“%(key)s” belongs in a step that has one of: %(keys)s.", key=key, keys=", ".join(homes))
        return Message("A step does one thing: move “%(key)s” to a step of its own.", key=key)

    keys.refuse(set(WORK_KEYS) - {*kind.marks, *kind.keys}, misplaced)
    return kind
