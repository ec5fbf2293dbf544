"""The check speaks to someone who edits the file. Here it names titles, labels and menus instead of keys."""

from collections.abc import Sequence
from itertools import chain

from portal.analysis.findings import Finding, Kind, Silence, TakenMove, with_way, written
from portal.designer.editing.document import YamlDocument
from portal.designer.glossary import OUTCOME, Glossary
from portal.designer.labels import key_labels
from portal.designer.plain_messages import PLAIN_MESSAGES
from portal.fields.registry import field_types
from portal.i18n import Message
from portal.workflow.model import Step, Workflow
from portal.workflow.outcomes import outcome_label
from portal.workflow.values import Value

REWORDINGS = {
    Kind.LEAVES_OTHER_BRANCHES: Message(
        "The route to “%(to)s” leaves the other branches open, so the case could also go on to “%(join)s”. "
        "On that route, choose what happens to the other tasks: you probably want to stop them."
    ),
    Kind.MEETING_WITHOUT_JOIN: Message(
        "Several branches arrive at “%(step)s”, so it runs once for each. "
        "In its settings, choose what happens when several branches arrive: you probably want to wait for all."
    ),
    Kind.MULTIPLYING_LOOP: Message(
        "Each time the case goes back, one more task is left open on “%(step)s”. "
        "On the route that goes back, choose to stop the other tasks."
    ),
    Kind.OUTCOME_WITHOUT_FLOW: Message("The outcome “%(outcome)s” of “%(step)s” leads nowhere. Add a route for it."),
    Kind.DEAD_END: Message(
        "It can happen that no route of “%(step)s” applies. Add one that is taken when no other is."
    ),
    Kind.NO_FLOW_TO_STEP: Message("Nothing leads to “%(step)s”. Add a route to it from another step."),
    Kind.GRANT_BY_TIMEOUT: Message(
        "The request is granted at “%(to)s” when nobody answers “%(step)s” in time. "
        "Lead silence elsewhere or, if that is meant, allow it in the settings of “%(to)s”."
    ),
    Kind.GRANT_BY_SKIP: Message(
        "The request is granted at “%(to)s” when staff skip “%(step)s”. "
        "Take the route that grants only on an answer that was given, and refuse otherwise."
    ),
    Kind.GRANT_BY_EMPTY_LIST: Message(
        "The request is granted at “%(to)s” when “%(step)s” has nobody to ask. "
        "Lead that case elsewhere or, if that is meant, allow it in the settings of “%(to)s”."
    ),
    Kind.GRANT_BY_JOIN_DEADLINE: Message(
        "The request is granted at “%(to)s” when the case stops waiting for “%(step)s”. "
        "Lead silence elsewhere or, if that is meant, allow it in the settings of “%(to)s”."
    ),
    Kind.GRANT_WITHOUT_WAITING: Message(
        "The request is granted at “%(to)s” without the approval of “%(step)s”. "
        "Where the branches meet, choose to wait for all."
    ),
    Kind.GRANT_BY_UNNAMED_OUTCOME: Message(
        "The request is granted at “%(to)s” on the outcome “%(outcome)s” of “%(step)s”, which has no route of its own. "
        "Give a route to each outcome that grants, and refuse otherwise."
    ),
    Kind.BOTH_ENDINGS: Message(
        "The ways part at “%(fork)s”, and one case can reach both endings, “%(other)s” and then “%(step)s”. "
        "Give each route of “%(fork)s” its own outcome or condition, or stop the other tasks on the way to the first."
    ),
}
# The values of a message that name steps or answers.
_NAMING = {"step", "steps", "to", "join", "fork", "one", "other", "old", "new"}
_NAMING |= {"name", "field", "owner", "path", "read", "lost", "source"}
_SILENCES = {Silence.TIMEOUT: Message("No answer was given in time"), Silence.SKIPPED: Message("Skipped by staff")}


def reword(finding: Finding, workflow: Workflow, language: str, glossary: Glossary | None = None) -> Message:
    summary = REWORDINGS.get(finding.kind, finding.summary).with_values(**finding.summary.values)
    glossaries = [glossary or Glossary(YamlDocument(workflow.source).get(), language)]
    summary = in_clerks_words(summary, glossaries, finding.step)
    return with_way(summary, [_turn(turn, workflow, language) for turn in finding.way])


def in_clerks_words(message: Message, glossaries: Sequence[Glossary], step: str | None = None) -> Message:
    """Say a message about the file with the labels of its keys, steps and questions. `step` is the one at fault."""
    values, language = dict(message.values), glossaries[0].language
    if "Did you mean" in message.template and isinstance(problem := values["problem"], Message):
        return in_clerks_words(problem, glossaries, step)  # what it suggests is a name, which no page shows

    def label(name: str) -> str:
        parts = tuple(name.split("."))
        found = (glossary.label(parts) for glossary in glossaries)
        own = (g.label(each) for g in glossaries for each in g.questions if each[0] == step and each[-1] == parts[-1])
        return next(filter(None, chain(found, own)), name)

    def key_label(key: str) -> str:
        said = key_labels().get(key.partition(":")[0])
        return said.in_language(language) if said else key

    options = glossaries[0].options(tuple(str(values.get("path", f"{step}.{OUTCOME}")).split(".")))
    for name, value in message.values.items():
        if isinstance(value, Message):
            values[name] = in_clerks_words(value, glossaries, step)
        elif name in ("key", "keys") or (name == "other" and "key" in values):
            values[name] = ", ".join(map(key_label, str(value).split(", ")))
        elif name in _NAMING:
            values[name] = ", ".join(map(label, str(value).split(", ")))
        elif name in ("outcome", "word", "allowed"):
            values[name] = ", ".join(
                options.get(each) or outcome_label(each).render(language) for each in str(value).split(", ")
            )
        elif name == "type" and value in field_types():
            values[name] = field_types()[str(value)].label
    plain = (words for start, words in PLAIN_MESSAGES.items() if message.template.startswith(start))
    return next(plain, message).with_values(**values)


def _turn(turn: TakenMove, workflow: Workflow, language: str) -> str:
    """Write a move as “Your request (Number of days: 31)”."""
    step = workflow.steps[turn.step]
    given = [_answer(workflow, step, name, value, language) for name, value in turn.answers]
    if turn.silence:
        given = [_SILENCES[turn.silence].in_language(language)]
    title = step.title.render(language) + (f" [{turn.item}]" if turn.item else "")
    return f"{title} ({', '.join(given)})" if given else title


def _answer(workflow: Workflow, step: Step, name: str, value: Value, language: str) -> str:
    said: Message | str
    if value is None or value == []:
        said = Message("Not answered")
    elif isinstance(value, bool):
        said = Message("Yes") if value else Message("No")
    else:
        said = workflow.option_label(step.name, name, value, language) or written(value)
    if name == "outcome" and isinstance(said, str):
        return said
    return Message("%(label)s: %(value)s", label=_label(step, name, language), value=said).in_language(language)


def _label(step: Step, name: str, language: str) -> str:
    field = step.fields.get(name)
    return field.label.render(language) if field and field.label else name
