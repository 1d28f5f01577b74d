"""The one error that is the user's to fix."""


class InputError(Exception):
    """Something given to the program cannot be used. The message names the cause and the fix."""
