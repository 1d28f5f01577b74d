from typing import get_args

import click

from study_app.cli.study_folder import study_argument
from study_app.cli.terminal import print_table
from study_app.storage import accounts, audit
from study_app.study import Study

name_argument = click.argument("name", type=str.lower)
ask_option = click.option("--ask", is_flag=True, help="Type a password instead of getting a generated one.")


@click.group("user")
def command() -> None:
    """Manage accounts. An admin runs the study; a researcher views and exports."""


@command.command("list")
@study_argument
def list_accounts(study: Study) -> None:
    """Show every account."""
    with study.database.read() as connection:
        print_table("Accounts", ["Name", "Role"], [(each.name, each.role) for each in accounts.every(connection)])


@command.command()
@study_argument
@name_argument
@click.option("--role", type=click.Choice(get_args(accounts.Role)), default="researcher", show_default=True)
@ask_option
def add(study: Study, name: str, role: accounts.Role, ask: bool) -> None:
    """Add an account."""
    new = _new_password(ask)
    with study.database.write() as connection:
        accounts.add(connection, name, role, new)
        audit.record(connection, audit.COMMAND_LINE, "added account", name, role)
    _confirm(f"Added the {role} {name}.", None if ask else new)


@command.command()
@study_argument
@name_argument
@ask_option
def password(study: Study, name: str, ask: bool) -> None:
    """Give an account a new password, and end its logins."""
    new = _new_password(ask)
    with study.database.write() as connection:
        accounts.set_password(connection, name, new)
        audit.record(connection, audit.COMMAND_LINE, "changed the password of", name)
    _confirm(f"Changed the password of {name}.", None if ask else new)


@command.command()
@study_argument
@name_argument
def remove(study: Study, name: str) -> None:
    """Remove an account, and end its logins."""
    with study.database.write() as connection:
        accounts.remove(connection, name)
        audit.record(connection, audit.COMMAND_LINE, "removed account", name)
    click.echo(f"Removed {name}.")


def _new_password(ask: bool) -> str:
    if ask:
        return str(click.prompt("Password", hide_input=True, confirmation_prompt=True))
    return accounts.new_password()


def _confirm(message: str, generated: str | None) -> None:
    click.echo(f"{message} The password is shown only once: {generated}" if generated else message)
