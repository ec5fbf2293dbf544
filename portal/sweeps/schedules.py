"""Scheduled starts, and monthly reports."""

from datetime import timedelta

from portal.services import schedules
from portal.services.sites import all_sites
from portal.services.workflows import all_published
from portal.sweeps.registry import passing_over_failure, sweep


@sweep(every=timedelta(minutes=1))
def run_schedules() -> None:
    for site in all_sites().values():
        for form in all_published(site):
            with passing_over_failure(f"the schedule of {form.workflow.key}"):
                schedules.start_scheduled_case(site, form)
                for name in form.workflow.reports:
                    schedules.mail_report(site, form, name)
