"""The SOURCE argument, with the options that say how to read it."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click
from pydantic import ValidationError

from trainer.errors import first_problem
from trainer.options.data import FEEDBACK, RatingsOptions

_PARAMETERS = (
    click.argument("source"),
    click.option(
        "--feedback",
        type=click.Choice(FEEDBACK),
        default="stars",
        show_default=True,
        help="What a row says: a rating, how often or how long, or only that it happened.",
    ),
    click.option("--user-column", metavar="NAME", help="The users' column; with no header, its number."),
    click.option("--item-column", metavar="NAME", help="The items' column."),
    click.option("--rating-column", metavar="NAME", help="The column of ratings, counts or clicks."),
    click.option("--time-column", metavar="NAME", help="The column that orders a user's repeated ratings."),
    click.option("--scale", type=(float, float), metavar="LOW HIGH", help="The ratings' scale, to map onto 1-5."),
    click.option("--unrated", type=float, metavar="VALUE", help='A rating that means "not rated", such as 0.'),
)
_FIELDS = ("source", "feedback", "user_column", "item_column", "rating_column", "time_column", "scale", "unrated")


def source_argument(command: Callable[..., None]) -> Callable[..., None]:
    """Pass `source: RatingsOptions` to a command. Goes below `@click.command`."""

    @wraps(command)
    def with_source(*context: click.Context, **given: Any) -> None:
        try:
            source = RatingsOptions(**{field: given.pop(field) for field in _FIELDS})
        except ValidationError as error:
            keys, problem = first_problem(error)
            raise click.BadParameter(problem, param_hint=keys[0] if keys else "scale") from error
        command(*context, source=source, **given)

    decorated: Callable[..., None] = with_source
    for parameter in reversed(_PARAMETERS):
        decorated = parameter(decorated)
    return decorated
