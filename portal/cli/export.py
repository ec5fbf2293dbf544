import json

import click

from portal.cli._support import site_named, tenant_option


@click.command()
@click.argument("key")
@click.option("--format", "file_format", type=click.Choice(["jsonl"]), default="jsonl", show_default=True)
@tenant_option
def command(key: str, file_format: str, tenant: str) -> None:
    """Write every case of a workflow to standard output, oldest first."""
    from portal.services.case_objects import case_object
    from portal.services.cases import batches_of_cases
    from portal.services.workflows import published
    from portal.store.history import histories

    with site_named(tenant) as site:
        for batch in batches_of_cases(workflow_id=published(site, key).id):
            for history in histories(batch):
                click.echo(json.dumps(case_object(site, history), ensure_ascii=False))
