import json

import click

from portal import plugins
from portal.analysis.schema import json_schema
from portal.settings import read_settings


@click.command()
def command() -> None:
    """Print a JSON Schema of the workflow format, for completion in an editor."""
    plugins.load(read_settings().plugins)
    click.echo(json.dumps(json_schema(), indent=2, ensure_ascii=False))
