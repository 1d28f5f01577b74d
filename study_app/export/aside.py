"""Building the dashboard's downloads without holding up the participants whom the same worker serves.

A large study's are built by this module as a program of its own, which gives way to every other process.
"""

import subprocess
import sys
from contextlib import closing
from pathlib import Path
from typing import Literal
from zipfile import ZIP_DEFLATED, ZipFile

from pydantic import BaseModel

from study_app.export.write import write_export, write_payments, write_simulated_export
from study_app.settings import Settings
from study_app.storage import control
from study_app.study import Study
from study_app.tidy.cells import ENCODING

FEW_PARTICIPANTS = 200  # their export takes less time than starting Python does


class Download(BaseModel):
    kind: Literal["folder", "zip", "payments"]  # the first two are the export
    target: Path
    simulated: bool
    blind: bool


class _Order(BaseModel):
    """The study as it is being served. Its study.toml may have been edited since."""

    folder: Path
    settings: Settings
    secret: str
    download: Download


def build(study: Study, download: Download) -> None:
    with study.database.read() as connection:
        is_small = control.count_records(connection) <= FEW_PARTICIPANTS
    if is_small:
        _write(study, download)
    else:
        order = _Order(folder=study.folder, settings=study.settings, secret=study.secret, download=download)
        run_aside(__name__, given=order.model_dump_json())


def run_aside(module: str, *arguments: str, given: str = "") -> None:
    """Run a module at low priority. It also leaves no library or memory behind in the worker."""
    command = ["nice", "-n", "19", sys.executable, "-P", "-m", module, *arguments]
    ended = subprocess.run(command, input=given.encode(), capture_output=True, check=False)
    if ended.returncode:
        raise RuntimeError(f"{module} ended with status {ended.returncode}:\n{ended.stderr.decode(errors='replace')}")


def _write(study: Study, download: Download) -> None:
    if download.kind == "payments":
        with download.target.open("w", encoding=ENCODING, newline="") as file:
            write_payments(study, file, blind=download.blind)
        return
    folder = download.target.with_suffix("")
    if download.simulated:
        write_simulated_export(study, folder)
    else:
        write_export(study, folder, blind=download.blind)
    if download.kind == "zip":
        with ZipFile(download.target, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            for path in sorted(folder.iterdir()):
                archive.write(path, path.name)


if __name__ == "__main__":
    _order = _Order.model_validate_json(sys.stdin.buffer.read())
    with closing(Study(_order.folder, _order.settings, _order.secret)) as _study:
        _write(_study, _order.download)
