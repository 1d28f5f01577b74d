"""gslim share"""

import json
import logging
from pathlib import Path

import click

from study_app.analysis.report.document import write_report
from study_app.analysis.results import analyze
from study_app.cli.study_folder import study_argument
from study_app.cli.terminal import force_option
from study_app.export import package
from study_app.export.read import read_export
from study_app.export.write import write_export, write_simulated_export
from study_app.study import Study
from trainer.errors import InputError
from trainer.outputs import writing
from trainer.progress import task

logger = logging.getLogger(__name__)

SURELY_WRITTEN = ("README.md", "study.toml", "results.json", "catalogue.csv", "export/participants.csv")


@click.command("share")
@study_argument
@click.option(
    "--out",
    required=True,
    metavar="FOLDER",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where to write it.",
)
@click.option("--typed-text", is_flag=True, help="Include typed answers and exclusion reasons. Read them all first.")
@click.option("--final", is_flag=True, help="Declare that recruitment is over, and get p-values for an open study.")
@click.option("--simulated", is_flag=True, help="Pack the simulated participants instead of the real ones.")
@force_option
def command(study: Study, out: Path, typed_text: bool, final: bool, simulated: bool, force: bool) -> None:
    """Write a replication package: the answers, the report, the design, and the commands that rebuild every number.

    It holds no secret, recruitment id, completion code, local path, poster or third party's ratings.
    """
    with writing(out, "share", folder=True, names=SURELY_WRITTEN, force=force, inputs=study.inputs) as draft:
        export = draft / "export"
        (write_simulated_export if simulated else write_export)(study, export, typed_text=typed_text)
        manifest = json.loads((export / "manifest.json").read_bytes())
        if manifest["bundle"] is None:
            raise InputError(
                "A package needs the bundle that the participants saw. The message above says how to get it."
            )
        results = analyze(read_export(export), final=final, simulated=simulated)
        if not results.outcomes.participants:
            fix = "Run `gslim simulate` first." if simulated else "To try this command on a rehearsal, add --simulated."
            raise InputError(f"No {'simulated' if simulated else 'real'} participant has completed. {fix}")
        own_code = [file.relative_to(draft) for file in package.write_design(study, manifest, draft)]
        with task("Writing the report"):
            write_report(results, draft / "report")
        (draft / "results.json").write_text(json.dumps(results.as_json(), allow_nan=False) + "\n", encoding="utf-8")
        package.write_versions(draft)
        options = [name for name, given in (("--final", final), ("--simulated", simulated)) if given]
        package.write_readme(manifest, draft, options=options, typed_text=typed_text)

    study.log("shared", " ".join([*options, "with typed text"] if typed_text else options))
    if results.interim:
        logger.warning("The report is interim. Close the study, wait for those under way, and run this again.")
    if own_code:
        logger.warning(
            "Your own code is included as it is. Check it for keys and paths: %s", ", ".join(map(str, own_code))
        )
    click.echo(f"Wrote the package to {out}. Its README.md gives the commands that rebuild every number.")
