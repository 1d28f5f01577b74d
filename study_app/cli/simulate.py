import click

from study_app.cli.study_folder import study_argument
from study_app.simulation import simulate
from study_app.storage import audit
from study_app.study import Study
from study_app.study.design_lock import rehearsing
from study_app.web import start_app


@click.command("simulate")
@study_argument
@click.option("--participants", default=100, show_default=True, type=click.IntRange(1, 1_000_000))
@click.option("--seed", type=int, help="Fixes their tastes and their arms.")
def command(study: Study, participants: int, seed: int | None) -> None:
    """Send simulated participants through the study's pages. Their tastes come from users kept out of training."""
    with rehearsing(study) as served:
        finished = simulate(start_app(served), participants, seed)
    audit.log_action(study.database, audit.COMMAND_LINE, "simulated", f"{participants} participants")
    click.echo(
        f"Simulated participants added: {participants:,}, of whom {finished:,} finished. See them under "
        "“Simulated” on the dashboard, or with `gslim analyze --simulated`."
    )
