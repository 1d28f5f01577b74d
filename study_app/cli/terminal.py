"""What commands show: progress and notes on standard error, results on standard output."""

import json
import logging
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click
from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Table

from trainer.progress import Advance, reporting

SECONDS_BETWEEN_LOG_LINES = 10

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object instead of tables.")
force_option = click.option("--force", is_flag=True, help="Replace files that this command did not write.")


def server_options(command: Callable[..., None]) -> Callable[..., None]:
    """Pass `host`, `port`, `workers` and `config` to a command that serves."""
    for option in (
        click.option(
            "--config",
            metavar="FILE",
            type=click.Path(exists=True, dir_okay=False, path_type=Path),
            help="Further gunicorn settings, such as deploy/gunicorn.conf.py.",
        ),
        click.option("--workers", type=click.IntRange(1, 64), help="Processes. By default one for each core, up to 4."),
        click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535)),
        click.option("--host", default="127.0.0.1", show_default=True, help="An address, or unix:PATH."),
    ):
        command = option(command)
    return command


def print_json(result: object) -> None:
    click.echo(json.dumps(result, allow_nan=False))


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(title=title, title_justify="left", title_style="bold", box=box.SIMPLE_HEAD, min_width=len(title))
    for number, name in enumerate(header):
        table.add_column(name, justify="right" if number else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(str, row))
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 200
    console.print(table)


class _Display(logging.Handler):
    """Bars on a terminal; in a log file, a line when a task starts and now and then while it runs."""

    def __init__(self) -> None:
        super().__init__(logging.INFO)
        self.console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
        columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
        self.bars = Progress(*columns, console=self.console, transient=True, redirect_stdout=False)
        self.depth = 0

    def emit(self, record: logging.LogRecord) -> None:
        self.console.print(self.format(record), style="yellow" if record.levelno > logging.INFO else None)

    @contextmanager
    def bar(self, description: str, total: float | None) -> Iterator[Advance]:
        self.bars.start()
        task = self.bars.add_task(description, total=total)
        try:
            yield lambda amount: self.bars.advance(task, amount)
        finally:
            self.bars.remove_task(task)
            if not self.bars.tasks:
                self.bars.stop()

    @contextmanager
    def lines(self, description: str, total: float | None) -> Iterator[Advance]:
        done, shown_at = 0.0, time.monotonic()

        def advance(amount: float) -> None:
            nonlocal done, shown_at
            done += amount
            if time.monotonic() - shown_at > SECONDS_BETWEEN_LOG_LINES:
                so_far = f"{done / total:.0%}" if total else f"{done:,.0f} steps so far"
                self.console.print(f"{description}: {so_far}")
                shown_at = time.monotonic()

        if not self.depth:
            self.console.print(description)
        self.depth += 1
        try:
            yield advance
        finally:
            self.depth -= 1


@contextmanager
def showing_progress() -> Iterator[None]:
    display = _Display()
    loggers = [logging.getLogger(package) for package in ("trainer", "study_app")]
    for logger in loggers:
        logger.setLevel(logging.INFO)
        logger.addHandler(display)
    try:
        with reporting(display.bar if display.console.is_terminal else display.lines):
            yield
    finally:
        for logger in loggers:
            logger.removeHandler(display)
