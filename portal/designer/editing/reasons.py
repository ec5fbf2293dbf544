"""Gives an applicant the comment of whoever refused their request."""

from portal.designer.editing.document import YamlDocument
from portal.designer.editing.naming import every_field
from portal.designer.editing.outline import Path
from portal.designer.editing.routes import flows_of, split_condition
from portal.i18n import Message
from portal.workflow.model import Result, Step

_COMMENT = "comment"


def gives_no_reason(step: Step) -> bool:
    """Say whether the step mails a refusal with none of the author's words."""
    ending = step.ending
    return bool(
        ending and ending.result is Result.REFUSED and ending.sends_mail and not (ending.reason or ending.mail_body)
    )


def refusing_comments(document: YamlDocument, refusal: str) -> dict[str, tuple[Path, list[str]]]:
    """Find the decisions that lead straight to a refusal, each with its comment and its conditions for refusing."""
    found = {}
    for name, keys in document.get(("steps",)).items():
        if not keys or "outcomes" not in keys or "for_each" in keys:
            continue
        fields = every_field(keys.get("form"), ("steps", name, "form"))
        comment = next((path for path, field in fields if field.get("name") == _COMMENT), None)
        leading = [flow.get("when", "") for flow in flows_of(document, name) if flow["to"] == refusal]
        # A comment that came with an approval was not written for the applicant.
        conditions = [when for when in leading if split_condition(name, when)[0] and not split_condition(name, when)[1]]
        if comment and conditions:
            found[name] = comment, conditions
    return found


def share_comments(document: YamlDocument, refusal: str) -> None:
    """Make those comments the refusal's reason, and tell whoever writes one."""
    quotes = []
    for name, (comment, conditions) in refusing_comments(document, refusal).items():
        quotes.append(f'{{{{ {name}.{_COMMENT} if {" or ".join(conditions)} else "" }}}}')
        if not document.get((*comment, "hint")):
            told = Message("If you refuse, the applicant will read this.")
            document.update(comment, {"hint": told.in_every_language()})
    ending = document.get(("steps", refusal, "ending"))
    written = ending if isinstance(ending, dict) else {"result": ending}
    document.update(("steps", refusal), {"ending": written | {"reason": "".join(quotes)}})
