"""From ratings to the items that participants see: titles, filters, series, abstracts and posters."""

from trainer.catalogue.build import build_catalogue, plain_catalogue
from trainer.catalogue.catalogue import Catalogue
from trainer.catalogue.contact_sheet import write_contact_sheet
from trainer.catalogue.series import group_series
from trainer.catalogue.titles import Title, parse_title

__all__ = [
    "Catalogue",
    "Title",
    "build_catalogue",
    "group_series",
    "parse_title",
    "plain_catalogue",
    "write_contact_sheet",
]
