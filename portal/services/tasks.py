"""Opens a start form or a task for one person, and says why one is closed."""

from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum

from flask_babel import get_locale

from portal import current
from portal.answers.send_backs import fixes_of, step_to_fix
from portal.caching import cached_property
from portal.engine.scopes import earlier_answers, scope_of, with_tables
from portal.engine.state import Token, TokenState
from portal.errors import NotFound, Stale
from portal.fields.fixes import Fixes
from portal.i18n import Message
from portal.links import Link
from portal.references import reference_from_number
from portal.services.actors import Actor, link_actor
from portal.services.sites import Site
from portal.services.tables.reading import SiteTables
from portal.services.workflows import Published, Version, published, version_by_id
from portal.store import cases
from portal.store.history import corrections_of
from portal.store.records import StoredCase
from portal.store.workflows import version_ids
from portal.workflow.evaluation import Scope
from portal.workflow.model import Step
from portal.workflow.operations import ExpressionError
from portal.workflow.reads import paths_read, paths_shown_by
from portal.workflow.values import Answers, Value

START_TOKEN = 1


class Closed(StrEnum):
    """Why a form cannot be sent."""

    ANSWERED = "answered"
    WITHDRAWN = "withdrawn"
    REASSIGNED = "reassigned"
    SENT_BACK = "sent_back"  # it waits for the applicant to fix some answers
    EXPIRED = "expired"
    CHANGED = "changed"  # the case was moved to another version, or corrected, while the form was being sent
    DRAFT_READDRESSED = "draft_readdressed"  # the draft was saved with another address, which revoked this link
    ALREADY_SENT = "already_sent"
    NOT_OPEN_YET = "not_open_yet"
    FORM_CLOSED = "form_closed"


class TaskClosed(Stale):
    def __init__(self, why: Closed) -> None:
        super().__init__(Message("This task is no longer open."))
        self.why = why


@dataclass(frozen=True)
class Assignment:
    """A form put before one person: a workflow's start form, or one token's task."""

    site: Site
    version: Version
    actor: Actor
    closed: Closed | None = None
    case: StoredCase | None = None
    token: Token | None = None
    link: Link | None = None
    claimant: int | None = None  # the staff member to whom a role brought it
    applicant: str | None = None  # for a start: who it is for, when sign-in has established it
    by_applicant: bool = False

    @cached_property
    def step(self) -> Step:
        steps, start = self.version.workflow.steps, self.version.workflow.start
        # An ended token may be on a step that a migration has left behind.
        return step_to_fix(steps.get(self.token.step if self.token else start, steps[start]), self.token)

    @cached_property
    def fixes(self) -> Fixes | None:
        return fixes_of(self.step, self.token, self.answers.one)

    @cached_property
    def answers(self) -> cases.AnswerCache:
        return cases.AnswerCache(self.case.id if self.case else 0)

    @cached_property
    def tables(self) -> SiteTables:
        return SiteTables(self.site)

    @cached_property
    def scope(self) -> Scope:
        workflow, today = self.version.workflow, self.site.calendar.today(current.now())
        if not self.case or not self.token:
            names = {} if "case" in workflow.steps else {"case": {"applicant": self.applicant, "received": today}}
            scope = Scope(today, names=names, option_label=workflow.option_label)
            reads_site = workflow.tables or workflow.calendars
            return with_tables(scope, workflow, self.tables, str(get_locale())) if reads_site else scope
        return scope_of(workflow, self.case.for_engine(), self.token, self.answers.one, today, tables=self.tables)

    @cached_property
    def earlier_answers(self) -> Answers:
        earlier = earlier_answers(self.token, self.scope) if self.token else {}
        return {} if earlier and self._follows_another_reviewer() else earlier

    def _follows_another_reviewer(self) -> bool:
        """Say whether someone else answered the last round.

        The address may come from an answer, so the applicant could give their own and read the last opinion.
        """
        case, token = self.case, self.token
        if not case or not token or token.for_applicant or token.fixes or not token.recipients:
            return False
        visit = self.answers.one(token.sees[token.step]).token
        return visit != START_TOKEN and not any(
            before.for_applicant or set(token.recipients) <= set(before.recipients)
            for before in cases.tokens_of_visits(case.id, [visit])
            if before.item == token.item
        )

    def split_arrival(self, answers: Answers) -> tuple[Answers, date | None]:
        """Tell the case's answers from the day on which it arrived, which only a paper request gives."""
        return answers, None

    def earlier_form(self, version_id: int, step: str) -> Step | None:
        """Find this form in another version of its workflow. `step` serves if a migration has renamed it."""
        if version_id not in version_ids(self.version.workflow_id) or version_by_id(version_id).problem:
            return None
        workflow = version_by_id(version_id).workflow
        if not self.token:
            return workflow.steps[workflow.start]
        was_renamed = step in workflow.steps and step not in self.version.workflow.steps
        return workflow.steps.get(step if was_renamed else self.token.step)

    @cached_property
    def shown_numbers(self) -> dict[str, int]:
        """Give the number of each other step's answer that the page shows or quotes. A correction changes it."""
        if not (token := self.token):
            return {}
        names = steps_shown_by(self.step) - {self.step.name}
        return {name: token.sees[name] for name in sorted(names) if name in token.sees}

    def is_corrected_after(self, number: int) -> bool:
        """Say whether a shown answer has a correction that is newer than the answer with this number."""
        authors = {self.answers.one(each).token for each in self.shown_numbers.values()}
        corrections = corrections_of(self.case.id) if self.case else {}
        return any(each > number and self.answers.one(each).token in authors for each in corrections)

    def shown_answers(self) -> list[tuple[Step, Value, set[str] | None]]:
        """Give what the step's `show` lets this person read: each step, its answers, and the fields named, if any."""
        if not self.token or not self.step.task:
            return []
        named: dict[str, set[str | None]] = {}
        for shown in self.step.task.show:
            if shown.step in self.token.sees:
                named.setdefault(shown.step, set()).add(shown.field)
        self.answers.many(self.token.sees[name] for name in named)
        return [
            (
                self.version.workflow.steps[name],
                self.scope.answers(name),
                None if None in only else set(filter(None, only)),
            )
            for name, only in named.items()
        ]

    @cached_property
    def shown_scope(self) -> Scope:
        """Give a scope that holds only what is shown.

        For the titles and labels of what is shown: written for another reader, they may quote what is not.
        """
        shown = {step.name: _only(values, only) for step, values, only in self.shown_answers()}

        def answers(step: str) -> Value:
            if step not in shown:
                raise ExpressionError(Message("A value is missing here."))
            return shown[step]

        return self.scope.but(answers=answers)


def steps_shown_by(step: Step) -> set[str]:
    """Name the steps whose answers a task's holder reads: through `show`, or in its title, description or buttons."""
    if not step.task:
        return set()
    paths = paths_shown_by(step) | paths_read((step.title, step.description, step.task.outcomes))
    if any(path[0] == "item" for path in paths):
        paths |= paths_read(step.for_each)
    return {path[0] for path in paths}


def _only(values: Value, names: set[str] | None) -> Value:
    if isinstance(values, list):
        return [_only(entry, names) for entry in values]
    return {name: value for name, value in (values or {}).items() if names is None or name in names}


def open_start(site: Site, key: str, actor: Actor, *, by_applicant: bool = True) -> Assignment:
    form = published(site, key)
    return Assignment(site, form.version, actor, start_closed(site, form), by_applicant=by_applicant)


def start_closed(site: Site, form: Published) -> Closed | None:
    return Closed.FORM_CLOSED if form.workflow.schedule else dates_closed(site, form)


def dates_closed(site: Site, form: Published) -> Closed | None:
    """Say why a workflow starts no case now, whoever asks."""
    now, workflow = current.now(), form.workflow
    opens, closes = (at and site.calendar.placed(at) for at in (workflow.opens, workflow.closes))
    if form.is_closed or (closes and now >= closes):
        return Closed.FORM_CLOSED
    return Closed.NOT_OPEN_YET if opens and now < opens else None


def open_link(site: Site, link: Link, signed_in: str | None = None) -> Assignment:
    """Open the one token that the link names, open or not.

    The trail will name whoever is signed in as the one who acted.
    """
    if not (found := cases.case_and_token(site.id, reference_from_number(link.subject), link.token)):
        raise NotFound(Message("This case no longer exists."))
    case, token = found
    is_current = link.generation == token.generation
    holder = token.recipients[link.recipient] if is_current and link.recipient < len(token.recipients) else None
    version = version_by_id(case.version_id)
    if current.settings().is_demo and _asks_for_signature(version, token):
        signed_in = None  # The demo's visitor plays every signer from the admin's mailbox.
    actor = link_actor(holder, signed_in, f"link:{link.recipient}")
    if not is_current:
        closed: Closed | None = Closed.REASSIGNED
    else:
        closed = Closed.EXPIRED if link.has_expired(current.now()) else token_closed(token)
    return Assignment(site, version, actor, closed, case, token, link, by_applicant=token.for_applicant)


def _asks_for_signature(version: Version, token: Token) -> bool:
    step = version.outline.steps.get(token.step)
    return bool(step and step.task and step.task.sign)


def open_token(site: Site, case: StoredCase, number: int, actor: Actor, claimant: int | None = None) -> Assignment:
    """Open a task reached without a link. The caller has checked that this actor may answer it."""
    token, version = cases.token_of(case.id, number), version_by_id(case.version_id)
    step = version.workflow.steps.get(token.step) if token else None
    if not token or token.is_fan or (token.is_live and not (step and step.task)):
        raise NotFound(Message("This case has no such task."))
    return Assignment(site, version, actor, token_closed(token), case, token, claimant=claimant)


def token_closed(token: Token) -> Closed | None:
    if token.state is TokenState.PARKED:
        return None
    if token.is_paused:
        return Closed.SENT_BACK
    return Closed.WITHDRAWN if token.state is TokenState.WITHDRAWN else Closed.ANSWERED


def later_round(assignment: Assignment) -> Link | None:
    """Where an earlier round's link leads: a descendant on the same step, for the same item and person."""
    case, token, link = assignment.case, assignment.token, assignment.link
    if not (case and token and link) or assignment.closed not in (Closed.ANSWERED, Closed.WITHDRAWN):
        return None
    holder = token.recipients[link.recipient : link.recipient + 1]
    visits = {token.fan or token.number}
    for later in cases.tokens_on_step(case.id, token.step, after=token.number):
        if later.previous in visits:
            visits.add(later.fan or later.number)
            is_theirs = holder[0] in later.recipients if holder else token.for_applicant and later.for_applicant
            if later.state is TokenState.PARKED and later.item == token.item and is_theirs:
                place = later.recipients.index(holder[0]) if holder else 0
                return replace(link, token=later.number, recipient=place, generation=later.generation)
    return None
