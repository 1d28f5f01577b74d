import shlex

import click

from study_app.cli.study_folder import study_argument
from study_app.cli.terminal import print_table
from study_app.study import Study
from study_app.study.folder import CONTACT_SHEET
from study_app.study.preparing import prepare
from trainer.bundle import Manifest
from trainer.evaluation import recipe


@click.command("prepare")
@study_argument
def command(study: Study) -> None:
    """Build the catalogue, tune and train the arms, and freeze them into the study's bundle."""
    describe(prepare(study).manifest)
    click.echo(
        f"Look over {study.folder / CONTACT_SHEET}, then try the study: gslim serve {shlex.quote(str(study.folder))}"
    )


def describe(manifest: Manifest) -> None:
    print_table(
        "Catalogue",
        ["", "Items"],
        [
            *((f"Removed: {reason}", f"{count:,}") for reason, count in manifest.removed.items()),
            (f"Kept, with {manifest.ratings:,} ratings by {manifest.users:,} users", f"{manifest.items:,}"),
        ],
    )
    print_table(
        f"What to expect, going by {manifest.held_out:,} users who were kept out of training",
        ["Arm", "Parameters", "Items known or picked", "People who know none", "Entries that fall back"],
        [
            (
                name,
                recipe.describe(arm.parameters),
                *(f"{share:.0%}" for share in (arm.expected_known, arm.expected_knew_none, arm.expected_fallback)),
            )
            for name, arm in manifest.arms.items()
        ],
    )
