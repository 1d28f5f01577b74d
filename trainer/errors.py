"""The one error that is the user's to fix."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class InputError(Exception):
    """Something given to the program cannot be used. The message names the cause and the fix."""


def first_problem(error: "ValidationError") -> tuple[list[str], str]:
    """Return the keys that lead to the first wrong value, and what is wrong with it."""
    problem = error.errors()[0]
    return [str(key) for key in problem["loc"]], problem["msg"].removeprefix("Value error, ")
