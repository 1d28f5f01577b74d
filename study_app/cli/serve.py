from pathlib import Path

import click

from study_app.cli.study_folder import study_argument
from study_app.server import listen, run
from study_app.study import Study
from study_app.study.first_admin import NAME, create_first_admin
from study_app.study.folder import in_use
from study_app.web import create_app


@click.command("serve")
@study_argument
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535))
@click.option("--workers", type=click.IntRange(1, 64), help="Processes. By default one for each core, up to 4.")
@click.option(
    "--config",
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Further gunicorn settings, such as deploy/gunicorn.conf.py.",
)
def command(study: Study, host: str, port: int, workers: int | None, config: Path | None) -> None:
    """Run the study until Ctrl-C. The signal HUP reads study.toml again, and drops no request."""
    with in_use(study.folder, alone=False):
        listener = listen(host, port)
        app = create_app(study)
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        if password := create_first_admin(study):
            click.echo(f"Log in as {NAME} with this password, which is shown only once: {password}")
        click.echo(f"Participants: {address}/\nAdmin:        {address}/admin/")
        run(app, listener, workers, config)
