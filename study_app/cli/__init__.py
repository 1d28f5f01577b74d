"""The `gslim` command. A subcommand's module is imported only when it runs, so that help is instant."""

import errno
from importlib import import_module

import click

from trainer.errors import InputError

JOBS = {
    "Set up a study": {
        "demo": "Try a complete study, with no network, key or file.",
        "init": "Create a study folder, anew or from an earlier study.",
        "prepare": "Build the catalogue, then tune and train the arms.",
        "plan": "Work out a sample size, and draft a preregistration.",
        "simulate": "Rehearse the study with simulated participants.",
        "check": "Say whether a study is ready to launch.",
    },
    "Run it": {
        "serve": "Run the study for participants.",
        "user": "Manage admin and researcher accounts.",
        "reconcile": "Take in the platform's list of submissions.",
        "backup": "Copy a study, also while it runs.",
        "restore": "Bring a study back from a backup.",
    },
    "Use its results": {
        "export": "Write the answers as CSV files, or the payment file.",
        "analyze": "Compute the results, and write the report.",
        "share": "Pack the data, report and design for publication.",
        "api": "Serve one arm as a JSON service.",
    },
    "Experiment offline, on ratings alone": {
        "evaluate": "Compare questionnaires.",
        "topn": "Compare top-N recommenders by leave-one-out.",
        "train": "Fit Greedy SLIM, SLIM or fsSLIM.",
    },
}
COMMANDS = [name for commands in JOBS.values() for name in commands]


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").command if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for job, commands in JOBS.items():
            with formatter.section(job):
                formatter.write_dl([(name.ljust(width), purpose) for name, purpose in commands.items()])

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        for argument in args:
            try:
                argument.encode()
            except UnicodeEncodeError:
                shown = click.format_filename(argument)
                raise click.UsageError(f'"{shown}" is not UTF-8 text. Type it again, or rename the file.') from None
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        from study_app.cli.terminal import showing_progress

        try:
            with showing_progress():
                return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except InputError as error:
            raise click.ClickException(str(error)) from error
        except UnicodeEncodeError as error:  # from the name of a folder further up, or from the environment
            shown = click.format_filename(error.object[max(0, error.start - 40) : error.end + 40])
            raise click.ClickException(f'"{shown}" cannot be written as {error.encoding}. Rename it.') from error
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise click.ClickException("The disk is full. Make room, or write to another disk.") from error
            named = f"{error.filename}: {error.strerror}. Check the path, and that you may use it."
            raise click.ClickException(named if error.filename else str(error)) from error


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="gslim-study")
def main() -> None:
    """Find out which onboarding questionnaire gives new users the best recommendations."""


def run() -> None:
    main(prog_name="gslim")
