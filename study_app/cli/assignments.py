"""The `--set OWNER.KEY=VALUE` option of `gslim evaluate` and `gslim topn`."""

import re

import click

Assignments = dict[str, dict[str, str]]  # each arm's or model's values by key, as they were typed


def assignments(context: click.Context, parameter: click.Parameter, texts: tuple[str, ...]) -> Assignments:
    """A click callback. The command checks the names and converts the values. The last value for a key counts."""
    values: Assignments = {}
    for text in texts:
        match = re.fullmatch(r"\s*([^=]+)\.(\w+)\s*=\s*(\S.*?)\s*", text)
        if not match:
            raise click.BadParameter(f'Cannot use "{text}". Write it as {parameter.metavar}.')
        owner, key, value = match.groups()
        values.setdefault(owner, {})[key.lower()] = value
    return values
