"""Counts the cases that started and ended each day, after the fact, so that a submission pays nothing for it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import partial

from portal import current
from portal.engine.state import CaseState
from portal.services.casework.case_list import fixed_status, status_steps
from portal.services.sites import Site
from portal.services.workflows import versions_of
from portal.store import figures
from portal.store.database import atomically
from portal.store.figures import DailyCount
from portal.store.teams import Reach
from portal.workflow.model import Step

# A case is stamped a little before its transaction commits.
SETTLING = timedelta(minutes=2)
# How many starts, and how many endings, a page counts by itself while the sweep has yet to reach them.
MOST_UNCOUNTED = 2_000
MOST_OF_A_TEAM = 20_000
_BY_STEP = "step:"


class Endings:
    """Names how a case ended: by the step that gave its last status, or else by its state.

    The status itself is not kept, since it may quote answers.
    """

    def __init__(self, workflow_id: int) -> None:
        newest_first = reversed(versions_of(workflow_id))
        self._steps = [(fixed_status(step), step) for each in newest_first for step in status_steps(each.outline)]

    def name(self, state: str, status: Mapping[str, str] | None, result: str | None) -> str:
        """Give a name such as `step:accepted`, followed by `/granted` if the case has an ending."""
        step = next((step for fixed, step in self._steps if fixed == status), None)
        name = _BY_STEP + step.name if step and state == CaseState.COMPLETED else state
        return f"{name}/{result}" if result else name

    def step(self, name: str) -> Step | None:
        return next((step for _, step in self._steps if _BY_STEP + step.name == name), None)


@dataclass(frozen=True)
class Counts:
    started: Counter[date]
    ended: Counter[date]
    endings: Counter[str]
    is_complete: bool


def bring_up_to_date(site: Site, workflow_id: int, most_days: int) -> bool:
    """Count some days, and say whether none is left. A day is counted whole, so doing it twice changes nothing."""
    settled, until = current.now() - SETTLING, figures.counted_until(workflow_id)
    for _ in range(most_days):
        moment = figures.next_activity(workflow_id, until)
        if not moment or moment >= settled:
            return True
        day = site.calendar.today(moment)
        until = min(settled, site.calendar.moment(day + timedelta(days=1)))
        atomically(partial(figures.save_daily_count, _count_day(workflow_id, day, site.calendar.moment(day), until)))
    return False


def _count_day(workflow_id: int, day: date, since: datetime, until: datetime) -> DailyCount:
    names, endings = Endings(workflow_id), Counter[str]()
    for row in figures.count_endings(workflow_id, since, until):
        endings[names.name(row.state, row.status, row.ending)] += row.cases
    return DailyCount(workflow_id, day, until, figures.count_starts(workflow_id, since, until), dict(endings))


def counts_since(site: Site, workflow_id: int, reach: Reach, first: date, names: Endings) -> Counts:
    """Give the daily counts, and what has happened since the last of them.

    Those are of all teams together, so one team's cases are all counted now.
    """
    is_limited = workflow_id in reach.limited
    most = MOST_OF_A_TEAM if is_limited else MOST_UNCOUNTED
    daily_counts = [] if is_limited else figures.daily_counts_since(workflow_id, first)
    since = daily_counts[-1].counted_until if daily_counts else site.calendar.moment(first)
    starts = figures.starts_since(workflow_id, reach, since, most)
    ends = figures.endings_since(workflow_id, reach, since, most)
    counts = Counts(
        Counter(map(site.calendar.today, starts)),
        Counter(site.calendar.today(row.ended_at) for row in ends),
        Counter(names.name(row.state, row.status, row.ending) for row in ends),
        max(len(starts), len(ends)) < most,
    )
    for counted in daily_counts:
        counts.started[counted.day] += counted.started
        counts.ended[counted.day] += sum(counted.endings.values())
        counts.endings.update(counted.endings)
    return counts
