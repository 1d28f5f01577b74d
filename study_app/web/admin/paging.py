"""Long lists, a page at a time."""

from dataclasses import dataclass
from urllib.parse import urlencode

from flask import request

LAST_PAGE = 1_000_000


@dataclass(frozen=True)
class ListPage:
    number: int
    size: int = 50

    @property
    def rows(self) -> slice:
        """One row more than is shown, which tells whether a next page exists."""
        start = (self.number - 1) * self.size
        return slice(start, start + self.size + 1)

    def url(self, number: int) -> str:
        return "?" + urlencode({**request.args.to_dict(), "page": number})


def current_page() -> ListPage:
    return ListPage(min(max(1, request.args.get("page", 1, type=int)), LAST_PAGE))
