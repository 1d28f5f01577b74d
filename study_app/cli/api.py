import re
from pathlib import Path

import click

from study_app import server
from study_app.api import create_api
from study_app.cli.terminal import server_options
from trainer.onboarding import Onboarding


def _origins(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> list[str]:
    """As browsers spell them: in lower case, and with no path and no default port."""
    origins = []
    for origin in given:
        if not re.fullmatch(r"\*|https?://[^/*\s]+/?", origin, re.I):
            raise click.BadParameter(f'"{origin}" is not an origin. Give one like https://shop.example, with no path.')
        origin = origin.lower().removesuffix("/")
        origins.append(origin.removesuffix(":443" if origin.startswith("https:") else ":80"))
    return origins


@click.command("api")
@click.argument("path", type=click.Path(file_okay=False, path_type=Path))
@click.option("--arm", metavar="NAME", help="The arm to serve, if there are several.")
@click.option(
    "--allow-origin",
    "origins",
    metavar="ORIGIN",
    multiple=True,
    callback=_origins,
    help='A site whose pages may call the service, such as https://shop.example, or "*" for all. May be repeated.',
)
@server_options
def command(
    path: Path, arm: str | None, origins: list[str], host: str, port: int, workers: int | None, config: Path | None
) -> None:
    """Serve one arm as a JSON service, until Ctrl-C. PATH is a prepared study, or a folder that `save` wrote."""
    server.check_system()
    app = create_api(Onboarding.load(path, arm), origins)
    with server.listen(host, port) as listener:
        address = server.address(listener)
        click.echo(f"Example page: {address}/\nDescription:  {address}/openapi.json")
        server.run(app, listener, workers, config, reload=lambda: create_api(Onboarding.load(path, arm), origins))
