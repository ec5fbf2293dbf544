"""A form as one page holds it: what was typed, and the version, revision and questions that it was typed against."""

from dataclasses import asdict, dataclass, field
from typing import Any

from portal.engine.send_backs import basis_of
from portal.forms.building import FormProblem, StepForm
from portal.forms.paging import Pages
from portal.services.answering.drafts import Inputs
from portal.services.answering.merging import Revision, revision_of
from portal.services.tasks import Assignment


@dataclass
class Feedback:
    """What a page must say about the last post. It waits in the working copy for the browser to fetch that page."""

    status: int = 200
    view: str = ""  # a page that stands in for the form: "save" or "confirm"
    warning: str = ""
    is_just_saved: bool = False
    has_new_version: bool = False
    is_case_corrected: bool = False
    # Labels with texts: answers that the new version has no place for, and answers that were saved from elsewhere.
    left_behind: list[tuple[str, str]] = field(default_factory=list)
    merged: list[tuple[str, str]] = field(default_factory=list)
    address: str | None = None  # as typed on the page that saves a draft
    address_mistake: str = ""


@dataclass(frozen=True)
class Conflict:
    """One answer that was changed both on this page and elsewhere."""

    part: str
    label: str
    ours: str
    theirs: str
    digests: str  # of both sides, so that a choice holds only between the answers that it was offered


@dataclass
class FormState:
    assignment: Assignment
    pages: Pages
    seen: set[str]
    base: Revision | None  # None for a page that an earlier release drew
    page_id: str = ""  # of the drawn page that all these answers come from, if they come from one
    feedback: Feedback = field(default_factory=Feedback)
    conflicts: list[Conflict] = field(default_factory=list)
    # Files that were refused before the form was built again, which the new form knows nothing of.
    refused: list[FormProblem] = field(default_factory=list)

    @property
    def form(self) -> StepForm:
        return self.pages.form

    @property
    def is_outdated(self) -> bool:
        """Say whether the person must look again before anything is saved or sent."""
        return bool(self.conflicts or self.feedback.has_new_version or self.feedback.is_case_corrected)

    def mark_stored(self) -> None:
        self.base = revision_of(self.form.entries())

    def binding(self) -> dict[str, str]:
        """Give the hidden inputs that tie the answers to what they were typed against."""
        return {
            "_version": f"{self.assignment.version.id} {self.assignment.step.name}",
            "_page_id": self.page_id,
            "_read": spell_read(self.assignment),
            "_seen": " ".join(sorted(self.seen)),
        }

    def spell_base(self) -> str:
        return " ".join(f"{part}={digest}" for part, digest in (self.base or {}).items())

    def inputs(self, page: int | None = None) -> Inputs:
        """Give what a draft or a working copy needs to bring the form back as it is."""
        place = {"_language": self.form.context.language, "_page": str(self.pages.current if page is None else page)}
        return [list(entry) for entry in (*place.items(), *self.binding().items(), *self.form.entries())]

    def dump_feedback(self) -> dict[str, Any]:
        form = self.form
        return {
            "for": [self.pages.current, self.feedback.view, form.context.language],
            "said": asdict(self.feedback),
            "problems": [asdict(each) for each in form.summary],
            "errors": {each.name: list(each.errors) for each in form.walk() if each.errors},
            "focus": form.context.focus,
        }

    def load_feedback(self, stored: dict[str, Any]) -> None:
        """Say again what was said after the last post, if this is the page that it led to."""
        form = self.form
        if (
            stored.get("for") != [self.pages.current, self.feedback.view, form.context.language]
            or self.feedback.has_new_version
        ):
            return
        merged, is_case_corrected = self.feedback.merged, self.feedback.is_case_corrected
        self.feedback = Feedback(**stored["said"])
        self.feedback.merged += merged
        self.feedback.is_case_corrected |= is_case_corrected
        if not merged:
            form.summary, form.context.focus = [FormProblem(**each) for each in stored["problems"]], stored["focus"]
            for each in form.walk():
                each.errors = stored["errors"].get(each.name, [])


def spell_read(assignment: Assignment) -> str:
    fixed = basis_of(assignment.token) if assignment.token and assignment.token.fixes else ()
    return " ".join(map(str, sorted((*assignment.shown_numbers.values(), *fixed))))


def read_base(spelt: str) -> Revision:
    return {part: digest for part, _, digest in (each.partition("=") for each in spelt.split())}
