"""The account that every study starts with."""

import os

from study_app.storage import accounts, audit
from study_app.study.folder import Study
from trainer.errors import InputError

NAME = "admin"


def create_first_admin(study: Study, default_password: str | None = None) -> str | None:
    """Create the account unless the study has an admin. Return its password if the user does not know it yet."""
    chosen = os.environ.get("GSLIM_ADMIN_PASSWORD")
    password = chosen or default_password or accounts.new_password()
    with study.database.write() as connection:
        if any(account.role == "admin" or account.name == NAME for account in accounts.every(connection)):
            return None
        try:
            accounts.add(connection, NAME, "admin", password)
        except InputError as error:
            raise InputError(f"GSLIM_ADMIN_PASSWORD: {error}") from error
        audit.record(connection, audit.COMMAND_LINE, "added account", NAME, "admin")
    return None if chosen else password
