"""How a workflow is doing: what comes in, how it ends, and where it waits."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from statistics import median

from portal import current
from portal.services.casework.daily_counts import Counts, Endings, counts_since
from portal.services.sites import Site
from portal.services.workflows import Published
from portal.store import figures
from portal.store.teams import EVERY_CASE, Reach
from portal.workflow.model import Step

# For each period that can be shown, in days: how many days make one bar.
PERIODS = {30: 1, 91: 7, 364: 28}
MOST_RUNNING = 10_000
MOST_PLACED = 2_000  # running cases that are placed on the diagram
MOST_ALERTS = 1_000
TIMED_CASES = 200
LONGEST_OVERDUE = 5


@dataclass(frozen=True)
class Bounded:
    count: int
    is_more: bool  # counting stopped here


@dataclass(frozen=True)
class Bar:
    first: date
    last: date
    started: int
    ended: int


@dataclass(frozen=True)
class Ending:
    name: str
    step: Step | None
    cases: int


@dataclass(frozen=True)
class StepFigures:
    step: Step
    waiting: int
    late: int
    usual_stay: timedelta | None


@dataclass(frozen=True)
class LateTask:
    reference: str
    step: Step | None
    since: datetime


@dataclass(frozen=True)
class Dashboard:
    bars: list[Bar]
    endings: list[Ending]
    results: Counter[str]  # of the cases that ended, how many were granted and how many refused
    is_counted: bool
    running: Bounded
    late: Bounded
    halted: Bounded
    halted_steps: set[str]
    usual_duration: timedelta | None
    timed_cases: int
    steps: list[StepFigures]
    longest_overdue: list[LateTask]

    @property
    def waiting(self) -> dict[str, int]:
        return {each.step.name: each.waiting for each in self.steps if each.waiting}

    @property
    def highlights(self) -> dict[str, list[str]]:
        """Give the diagram's highlights, by step."""
        return {name: ["live"] for name in self.waiting} | {name: ["incident"] for name in self.halted_steps}


def dashboard_of(site: Site, published: Published, days: int, reach: Reach = EVERY_CASE) -> Dashboard:
    now, steps, names = current.now(), published.workflow.steps, Endings(published.id)
    first = site.calendar.today(now) - timedelta(days=days - 1)
    counts = counts_since(site, published.id, reach, first, names)
    running = figures.count_running(published.id, reach, MOST_RUNNING + 1)
    late = figures.late_tasks(site.id, published.id, reach, now, MOST_ALERTS + 1)
    halted = figures.halted_steps(site.id, published.id, reach, MOST_ALERTS + 1)
    stays, durations = _stays(published.id, reach, site.calendar.moment(first))
    waiting = figures.waiting_by_step(published.id, reach, MOST_PLACED)
    late_by_step = Counter(step for _, step in {(row.case_id, row.step) for row in late})
    references = figures.references_of([row.case_id for row in late[:LONGEST_OVERDUE]])
    endings, results = Counter[str](), Counter[str]()
    for counted, cases in counts.endings.items():
        name, _, result = counted.partition("/")
        endings[name] += cases
        results[result] += cases
    return Dashboard(
        _bars(counts, first, days),
        [Ending(name, names.step(name), cases) for name, cases in endings.most_common()],
        results,
        counts.is_complete,
        Bounded(min(running, MOST_RUNNING), running > MOST_RUNNING),
        Bounded(len({row.case_id for row in late[:MOST_ALERTS]}), len(late) > MOST_ALERTS),
        Bounded(len({row.case_id for row in halted[:MOST_ALERTS]}), len(halted) > MOST_ALERTS),
        {row.step for row in halted},
        _median(durations),
        len(durations),
        [
            StepFigures(step, waiting.get(name, 0), late_by_step[name], _median(stays[name]))
            for name, step in steps.items()
            if name in waiting or late_by_step[name] or stays[name]
        ],
        [
            LateTask(references[row.case_id], steps.get(row.step), row.late_from)
            for row in late[:LONGEST_OVERDUE]
            if row.case_id in references
        ],
    )


def _bars(counts: Counts, first: date, days: int) -> list[Bar]:
    every_day, width = [first + timedelta(days=passed) for passed in range(days)], PERIODS[days]
    spans = [every_day[start : start + width] for start in range(0, days, width)]
    return [
        Bar(span[0], span[-1], sum(counts.started[day] for day in span), sum(counts.ended[day] for day in span))
        for span in spans
    ]


def _stays(
    workflow_id: int, reach: Reach, since: datetime
) -> tuple[defaultdict[str, list[timedelta]], list[timedelta]]:
    """Give how long each visit to each step took, and each whole case."""
    stays, whole = defaultdict(list), {}
    for row in figures.recent_stays(workflow_id, reach, since, TIMED_CASES, 20 * TIMED_CASES):
        stays[row.step].append(row.ended_at - row.parked_at)
        whole[row.id] = row.case_ended - row.case_started
    return stays, list(whole.values())


def _median(durations: list[timedelta]) -> timedelta | None:
    return timedelta(seconds=median(each.total_seconds() for each in durations)) if durations else None
