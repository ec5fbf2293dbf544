import click

from portal.settings import read_settings


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(1, 65535))
@click.option("--workers", default=2, show_default=True, type=click.IntRange(1, 256), help="Processes.")
@click.option("--pages-only", is_flag=True, help="Leave sweeps, mail and actions to `portal worker`.")
def command(host: str, port: int, workers: int, pages_only: bool) -> None:
    """Run the production server, with the sweeps. It stops cleanly on SIGTERM."""
    from portal.cli._server import serve, with_base_url

    serve(with_base_url(read_settings(), port), host, port, workers, pages_only)
