"""The one reader for tables as people and spreadsheets save them.

    sheet = read_sheet(path, {"id": ("id", "movieId"), "known": ("known",)}, optional={"known"})
    sheet.text("id"), sheet.codes("id"), sheet.numbers("id"), sheet.integers("id"), sheet.flags("known")
    sheet.require(sheet.integers("id") > 0, "id", "is not positive")  # names the file, line and value

It copes with any usual separator and encoding, letter case and spacing in the header, extra columns, empty rows, a
title above the header, decimal commas and TRUE/FALSE. Whatever it cannot read for certain raises `InputError`.
Parquet, JSON Lines and data frames are read through the same calls.
"""

from trainer.sheets.reading import read_sheet
from trainer.sheets.sheet import Sheet

__all__ = ["Sheet", "read_sheet"]
