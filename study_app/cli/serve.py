import logging
from contextlib import closing
from pathlib import Path

import click
from flask import Flask

from study_app import server
from study_app.cli.terminal import server_options
from study_app.storage.database import explaining_failures
from study_app.study import Study
from study_app.study.first_admin import NAME, create_first_admin
from study_app.study.folder import in_use
from study_app.web.app import start_app

logger = logging.getLogger(__name__)


@click.command("serve")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@server_options
def command(folder: Path, host: str, port: int, workers: int | None, config: Path | None) -> None:
    """Run the study until Ctrl-C. The signal HUP reads study.toml again, and drops no request."""
    server.check_system()
    study = Study.open(folder)
    with in_use(study.folder, alone=False), server.listen(host, port) as listener:
        with closing(study), explaining_failures():  # no connection may cross a fork
            app = _started(study)
            if password := create_first_admin(study):
                click.echo(f"Log in as {NAME} with this password, which is shown only once: {password}")
        click.echo(f"Participants: {server.address(listener)}/\nAdmin:        {server.address(listener)}/admin/")
        if server.is_public(listener):
            logger.warning(
                "Other machines can reach this port over plain HTTP, where passwords and answers travel unencrypted. "
                "Let only a proxy with HTTPS reach it, as docs/deployment.md shows."
            )
        server.run(app, listener, workers, config, reload=lambda: _start_again(study.folder))


def _start_again(folder: Path) -> Flask:
    with closing(Study.open(folder)) as study, explaining_failures():
        return _started(study)


def _started(study: Study) -> Flask:
    """Compile the templates before the workers fork. Otherwise each would do so while its first participants wait."""
    app = start_app(study)
    for name in app.jinja_env.list_templates(extensions=["html"]):
        app.jinja_env.get_template(name)
    return app
