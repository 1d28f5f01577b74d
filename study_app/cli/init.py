import os
import shlex
from contextlib import closing
from pathlib import Path

import click

from study_app.cli.terminal import force_option
from study_app.settings.file import parse_settings, read_settings
from study_app.storage.database import explaining_failures
from study_app.study import Study
from study_app.study.copying import copy_package, copy_study, is_package
from study_app.study.design_lock import changed_since_training
from study_app.study.first_admin import create_first_admin
from study_app.study.folder import SETTINGS
from trainer.errors import InputError
from trainer.options.data import DETAILS_NAMES, FEEDBACK, MOVIELENS


@click.command("init")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--ratings", metavar="SOURCE", help="A data set's name, a zip, a folder or one file.")
@click.option(
    "--feedback", type=click.Choice(FEEDBACK, case_sensitive=False), help="What the ratings are.  [default: stars]"
)
@click.option("--details", metavar="wikipedia|tmdb|none|FOLDER", help="Posters and abstracts.  [default: wikipedia]")
@click.option("--contact", metavar="EMAIL", help="Your address, which Wikimedia requires of whoever fetches details.")
@click.option(
    "--from",
    "earlier",
    metavar="STUDY",
    type=click.Path(file_okay=False, path_type=Path),
    help="Take the design of a study, whose participants are turned away, or of a package from `gslim share`.",
)
@force_option
@explaining_failures()
def command(
    folder: Path,
    ratings: str | None,
    feedback: str | None,
    details: str | None,
    contact: str | None,
    earlier: Path | None,
    force: bool,
) -> None:
    """Create a study in DIR, with a commented study.toml that describes the paper's study, or from an earlier one."""
    if earlier and not is_package(earlier):
        if ratings or feedback or details or contact:
            raise click.UsageError(f"--from takes every setting from {earlier}. Edit the new {SETTINGS} afterwards.")
        _copy(earlier, folder, force)
        return
    if not ratings and not earlier:
        raise click.UsageError("Give --ratings SOURCE for a new design, or --from STUDY for an earlier one's.")
    table = read_settings(earlier / SETTINGS).model_dump(mode="json", exclude_unset=True) if earlier else {}
    for section, key, value in (
        ("ratings", "source", ratings and _source("--ratings", ratings, tuple(MOVIELENS))),
        ("ratings", "feedback", feedback),
        ("details", "source", details and _source("--details", details, DETAILS_NAMES)),
        ("details", "contact", contact),
    ):
        if value:
            table.setdefault(section, {})[key] = value
    settings = parse_settings(table)
    if earlier:
        copy_package(earlier, folder, settings, force=force)
    else:
        with closing(Study.create(folder, settings)) as study:
            if os.environ.get("GSLIM_ADMIN_PASSWORD"):
                create_first_admin(study)
    click.echo(f"Created {folder / SETTINGS}. Look it over, then run: gslim prepare {shlex.quote(str(folder))}")
    if earlier and not (ratings and details):
        click.echo("A package holds no ratings and no posters. First check source under [ratings] and [details].")
    if settings.details.source == "wikipedia" and not settings.details.contact:
        click.echo("First set contact under [details]: Wikimedia asks who is fetching its posters and abstracts.")
    if settings.details.source == "tmdb":
        click.echo("First set tmdb_logo under [details], and put your key in the environment variable TMDB_API_KEY.")


def _copy(earlier: Path, folder: Path, force: bool) -> None:
    with closing(Study.open(earlier)) as old:
        is_trained = old.is_prepared and not changed_since_training(old.settings, old.bundle.manifest)
        known = copy_study(old, folder, force=force)
    click.echo(f"Created {folder} from {earlier}, with a new secret, no accounts and no answers.")
    recruitment = old.settings.recruitment
    if not recruitment.site:
        click.echo("An open link gives no ids, so earlier participants cannot be turned away.")
    else:
        fate = "may take part again, as admit_earlier is set" if recruitment.admit_earlier else "are turned away"
        click.echo(f"Earlier participants, who {fate}: {known:,}.")
        click.echo("Put the new study's codes and links from the platform under [recruitment].")
    if os.environ.get("GSLIM_DATABASE_URL"):
        click.echo("Set GSLIM_DATABASE_URL to a new, empty database for it.")
    following = "check" if is_trained else "prepare"
    click.echo(f"Edit {folder / SETTINGS} as needed, then run: gslim {following} {shlex.quote(str(folder))}")


def _source(option: str, given: str, names: tuple[str, ...]) -> str:
    if Path(given).exists():
        return str(Path(given).resolve())
    if given.lower() in names:
        return given.lower()
    raise InputError(f"{option}: there is no file or folder {given}. Give a path, or one of {', '.join(names)}.")
