"""A step that waits for a person to fill in a form or choose an outcome."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

from portal.caching import cached_property
from portal.durations import Duration
from portal.engine import people, send_backs, signatures, timers
from portal.engine.run import Run
from portal.engine.state import Token
from portal.fields.base import Field, answer_fields, shapes_of
from portal.fields.loading import FORM
from portal.i18n import Message
from portal.steps.base import Completion, Output, Work
from portal.steps.syntax import ANSWERS, ASSIGN, BODY, SUBJECT
from portal.workflow import authors
from portal.workflow.captions import people_caption
from portal.workflow.expressions import Expression
from portal.workflow.keys import (
    CONDITION,
    DURATION,
    FLAG,
    LONG_TEXT,
    OPTIONS,
    STEP_NAME,
    STRING,
    TEXT,
    Holds,
    Input,
    Key,
    group,
    list_of,
    read_keys,
    read_options,
    record,
)
from portal.workflow.menus import among, any_document, own_questions
from portal.workflow.model import Assign, Rule, Shown, Step, Workflow
from portal.workflow.names import Known, Shape, no_field
from portal.workflow.nodes import Keys
from portal.workflow.outcomes import outcome_label
from portal.workflow.problems import Problem, suggesting
from portal.workflow.signing import SIGN, document_problems
from portal.workflow.text import Text

_SIGNING_LABELS = {SIGN: Message("Sign"), "decline": Message("Decline to sign")}
_MAILS, _SENDING_BACK = Message("Emails of this task"), Message("Sending answers back")
_RULE = record(
    Rule,
    Key("check", CONDITION, "Must hold.", Message("The form is accepted only if"), is_required=True),
    Key("message", TEXT, "Shown if it does not.", Message("Message if it is not"), is_required=True),
    Key(
        "field",
        among(STRING.but(holds=Holds.FIELD), own_questions),
        "The field that shows the message.",
        Message("Question that shows the message"),
    ),
)
_MAIL = group(
    SUBJECT.but(attribute="mail_subject"),
    BODY.but(attribute="mail_body", description="The text above the link."),
)
_REMINDER = group(
    SUBJECT.but(attribute="reminder_subject", label=Message("Subject of a reminder")),
    BODY.but(attribute="reminder_body", label=Message("Text of a reminder"), description="The text above the link."),
)


@dataclass(frozen=True)
class Task(Work):
    form: tuple[Field, ...]
    outcomes: dict[str, Text]
    assign: Assign
    show: tuple[Shown, ...]
    rules: tuple[Rule, ...]
    check_answers: bool
    drafts: bool
    confirmation: Text | None
    mail_subject: Text | None = None
    mail_body: Text | None = None
    reminder_subject: Text | None = None
    reminder_body: Text | None = None
    batch: bool = False
    send_back: tuple[Shown, ...] = ()
    fix_within: Duration | None = None
    starts_blank: bool = False
    sign: str | None = None

    markers = ("form", "outcomes", "sign")
    keys = (
        Key("form", FORM, "The fields that a person fills in.", default=()),
        Key("assign", ASSIGN, "Who answers. Default: applicant.", Message("Who answers"), default=Assign()),
        Key(
            "show",
            ANSWERS,
            "The steps, or step.field, that they may read.",
            Message("What they can read"),
            hint=Message("Nothing else of the case reaches them."),
            default=(),
        ),
        Key(
            "outcomes",
            OPTIONS.but(read=partial(read_options, label=outcome_label), input=Input.OUTCOMES),
            "The buttons that end the task.",
            Message("Outcomes"),
            hint=Message("The buttons at the end of the form. Empty a row to remove it."),
            default={},
        ),
        Key(
            "sign",
            among(STEP_NAME, any_document),
            "The step whose document they read, and sign with the outcome “sign”.",
            Message("Document to sign"),
            hint=Message("They confirm with a code sent by email, or with their staff account."),
            is_rare=True,
        ),
        Key(
            "send_back",
            ANSWERS,
            "The applicant’s forms, or form.field, of which they may send answers back to be fixed.",
            Message("What they can send back to the applicant"),
            hint=Message("They tick answers and say why. The task waits, then comes back to them."),
            default=(),
            is_rare=True,
            fold=_SENDING_BACK,
        ),
        Key(
            "fix_within",
            DURATION,
            "After this, the task comes back even if nothing was fixed.",
            Message("Time allowed to fix what is sent back"),
            is_rare=True,
            fold=_SENDING_BACK,
        ),
        Key(
            "start_blank",
            FLAG,
            "The form does not start from the answers of its last visit.",
            Message("Start with a blank form at each visit"),
            default=False,
            is_rare=True,
            attribute="starts_blank",
        ),
        Key(
            "rules",
            list_of(_RULE),
            "Checks across fields.",
            Message("Checks across answers"),
            default=(),
            is_rare=True,
            adding=Message("Add a check"),
        ),
        Key(
            "drafts",
            FLAG.but(
                input=Input.MENU,
                choices={"": Message("If it has several pages"), "true": Message("Yes"), "false": Message("No")},
            ),
            "The form can be saved and finished later.",
            Message("The form can be saved and finished later"),
            is_rare=True,
        ),
        Key("mail", _MAIL, "Rewords the invitation.", default={}, is_rare=True, fold=_MAILS),
        Key("reminder", _REMINDER, "Rewords its reminders.", default={}, is_rare=True, fold=_MAILS),
        Key(
            "confirmation",
            LONG_TEXT,
            "Shown once the form is sent.",
            Message("Message shown after sending"),
            is_rare=True,
        ),
        Key(
            "check_answers",
            FLAG,
            "Shows the answers for checking before they are sent.",
            Message("Show a page to check the answers before sending"),
            default=False,
            is_rare=True,
        ),
        Key(
            "batch",
            FLAG,
            "Many of this step's tasks can be ticked and answered at once.",
            Message("Allow answering many tasks at once"),
            default=False,
            is_rare=True,
        ),
    )
    completion = Completion.ANSWER
    sentences = {
        "task.opened": Message("“%(step)s” was opened."),
        "document.signed": Message("“%(step)s” signed the file whose SHA-256 digest is %(sha256)s."),
        "task.sent_back": Message("“%(step)s” sent some answers back to the applicant."),
        "task.returned": Message("“%(step)s” is open again."),
        "step.outdated": Message("“%(step)s” starts again, since an answer on which it rested was replaced."),
        "answer.recomputed": Message("“%(step)s” was worked out again from the replaced answers."),
    }

    @classmethod
    def read(cls, given: Keys) -> Self:
        values = read_keys(given, cls.keys)
        given.refuse_without("send_back", "fix_within")
        if "drafts" not in given:
            values["drafts"] = any(each.kind.is_page for each in values["form"])
        if values["sign"] and not values["outcomes"]:
            values["outcomes"] = {SIGN: Text.from_message(Message("Sign the document"))}
        elif values["sign"]:
            unlabelled = (name for name in _SIGNING_LABELS if values["outcomes"].get(name) == outcome_label(name))
            values["outcomes"] |= {name: Text.from_message(_SIGNING_LABELS[name]) for name in unlabelled}
        words = {**values.pop("mail"), **values.pop("reminder")}
        return cls(**values, **words)

    def enter(self, run: Run, token: Token) -> None:
        if self.sign:
            signatures.document_seen(token, self.sign)
        run.record("task.opened", token)
        people.assign_task(run, timers.park(run, token), self.assign)

    def withdraw(self, run: Run, token: Token) -> None:
        """Undo its part in a send-back. Its links stop working by themselves, once the token is not parked."""
        send_backs.release(run, token)

    def take_replacements(self, run: Run, token: Token) -> bool:
        """Settle a form that was sent back in part. Return whether the case must set out from it again."""
        return send_backs.take_replacements(run, token)

    def outputs(self) -> dict[str, Output]:
        return {"outcome": Output(Message("Decision"), options=self.outcomes)} if self.outcomes else {}

    def caption(self, workflow: Workflow, language: str) -> str:
        return people_caption(workflow, self.assign, language)

    @property
    def task(self) -> Self:
        return self

    @cached_property
    def fields(self) -> dict[str, Field]:
        """The fields that hold an answer, whichever page or section they are in."""
        return {each.name: each for each in answer_fields(self.form)}

    def options_of(self, name: str) -> Mapping[str, Text]:
        """Give the options of `outcome`, of a field, or of `group.field`."""
        if name == "outcome":
            return self.outcomes
        return found.options if (found := self.field_at(name)) else {}

    def field_at(self, name: str) -> Field | None:
        outer, _, inner = name.partition(".")
        found = self.fields.get(outer)
        if found and inner:
            found = next((each for each in answer_fields(found.fields) if each.name == inner), None)
        return found

    def shape(self) -> dict[str, Shape | None]:
        return {**authors.SHAPES, **shapes_of(self.form)}

    def scopes(self, known: Known, own: Known) -> Iterator[tuple[object, Known]]:
        yield replace(self, form=(), rules=(), confirmation=None), known
        yield (self.rules, self.confirmation), own
        yield from _field_scopes(self.form, own)

    def problems(self, step: Step, workflow: Workflow) -> Iterator[Problem]:
        yield from self._send_back_problems(workflow)
        yield from self._signing_problems(step, workflow)
        for rule in self.rules:
            if rule.field and rule.field not in self.fields:
                yield Problem(rule.check.line, no_field(step.name, rule.field, self.fields))
        for each in (inner for outer in self.fields.values() for inner in (outer, *answer_fields(outer.fields))):
            for outcome in each.required if isinstance(each.required, tuple) else ():
                if outcome not in self.outcomes:
                    unknown = Message("This step has no outcome “%(name)s”.", name=outcome)
                    yield Problem(each.line, suggesting(unknown, outcome, self.outcomes))

    def _signing_problems(self, step: Step, workflow: Workflow) -> Iterator[Problem]:
        if not self.sign:
            return
        yield from document_problems(step, self.sign, workflow)
        if SIGN not in self.outcomes:
            yield Problem(step.line, Message("Name “sign” the outcome with which they sign."))
        for timeout in (each for each in step.timeouts if each.outcome == SIGN):
            yield Problem(timeout.line, Message("A timeout cannot sign. Give it another outcome."))
        for name in sorted(self.fields.keys() & {*authors.SHAPES, authors.SIGNATURE}):
            taken = Message("The signature is kept under the name “%(name)s”. Rename this field.", name=name)
            yield Problem(self.fields[name].line, taken)

    def _send_back_problems(self, workflow: Workflow) -> Iterator[Problem]:
        for named in (each for each in self.send_back if each.step in workflow.steps):
            form = workflow.steps[named.step]
            is_applicants = form.task and (form.task.assign.is_applicant or form.name == workflow.start)
            shown = {each.field for each in self.show if each.step == named.step}
            if self.assign.is_applicant or not is_applicants or form.for_each:
                wrong = Message(
                    "Only someone else can send answers back, and only from an applicant’s form with no “for_each”."
                )
                yield Problem(named.line, wrong)
            elif not shown or (named.field and shown.isdisjoint({None, named.field})):
                unseen = Message(
                    "Nobody can send back what they cannot read: add “%(name)s” to “show”.",
                    name=".".join(filter(None, (named.step, named.field))),
                )
                yield Problem(named.line, unseen)

    def site_problems(self, roles: Collection[str]) -> Iterator[Message]:
        if self.assign.role and not any(map(self.assign.role.could_be, roles)):
            yield Message("Nobody has the role “%(role)s”.", role=self.assign.role.pattern)

    def needs(self) -> list[Expression | str]:
        if self.assign.role:
            return [*self.assign.role.expressions[:1]]
        return [part for text in self.assign.emails or () for parts in text.variants.values() for part in parts]


def _field_scopes(form: tuple[Field, ...], known: Known) -> Iterator[tuple[object, Known]]:
    for each in form:
        yield tuple(value for name, value in vars(each).items() if value and name != "fields"), known
        yield from _field_scopes(
            each.fields, {**known, "row": Shape(shapes_of(each.fields))} if each.kind.has_rows else known
        )
