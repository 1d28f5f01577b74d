"""Admin and researcher accounts."""

import re
import secrets
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Connection, delete, insert, select, update
from werkzeug.security import check_password_hash, generate_password_hash

from study_app.storage.tables import accounts
from trainer.errors import InputError

Role = Literal["admin", "researcher"]
NAME = re.compile(r"[a-z0-9][a-z0-9_.@-]{0,63}")
SHORTEST_PASSWORD = 8


@dataclass(frozen=True)
class Account:
    name: str
    role: Role
    password_hash: str
    login_key: str


def password_matches(account: Account | None, password: str) -> bool:
    if account is None:
        generate_password_hash(password)  # take as long as for a name that exists
        return False
    return check_password_hash(account.password_hash, password)


def new_password() -> str:
    return "-".join(secrets.token_hex(3) for _ in range(3))


def every(connection: Connection) -> list[Account]:
    return [Account(*row) for row in connection.execute(select(accounts).order_by(accounts.c.name))]


def named(connection: Connection, name: str) -> Account | None:
    return next((account for account in every(connection) if account.name == name), None)


def logged_in_with(connection: Connection, login_key: str) -> Account | None:
    row = connection.execute(select(accounts).where(accounts.c.login_key == login_key)).first()
    return Account(*row) if row else None


def add(connection: Connection, name: str, role: Role, password: str) -> None:
    if not NAME.fullmatch(name):
        raise InputError(f'"{name}" cannot name an account. Use up to 64 letters, digits and . _ - @')
    if named(connection, name):
        raise InputError(f'The account "{name}" exists. To change its password, run `gslim user password`.')
    connection.execute(insert(accounts).values(name=name, role=role, **_credentials(password)))


def set_password(connection: Connection, name: str, password: str) -> None:
    _require(connection, name)
    connection.execute(update(accounts).where(accounts.c.name == name).values(_credentials(password)))


def end_logins(connection: Connection, name: str) -> None:
    connection.execute(update(accounts).where(accounts.c.name == name).values(login_key=secrets.token_hex()))


def remove(connection: Connection, name: str) -> None:
    _require(connection, name)
    if [account.name for account in every(connection) if account.role == "admin"] == [name]:
        raise InputError(f'"{name}" is the only admin. Add another admin first.')
    connection.execute(delete(accounts).where(accounts.c.name == name))


def _require(connection: Connection, name: str) -> None:
    if not named(connection, name):
        raise InputError(f'There is no account "{name}". `gslim user list` shows them all.')


def _credentials(password: str) -> dict[str, str]:
    if len(password) < SHORTEST_PASSWORD:
        raise InputError(f"The password is too short. Choose one of at least {SHORTEST_PASSWORD} characters.")
    return {"password_hash": generate_password_hash(password), "login_key": secrets.token_hex()}
