"""One module for each kind of page. Nothing outside this package tells the kinds apart, but the outline's order."""

from collections.abc import Mapping

from study_app.protocol.pages.check import CheckPage
from study_app.protocol.pages.comparison import ComparisonPage
from study_app.protocol.pages.grid import GridPage
from study_app.protocol.pages.instructions import InstructionsPage
from study_app.protocol.pages.page import Description, Form, Journey, NotAnswered, PageKind, SimulatedPerson
from study_app.protocol.pages.pair import PairPage
from study_app.protocol.pages.rating import RatingPage
from study_app.protocol.pages.recommendation import RecommendationPage
from study_app.protocol.pages.scale import ScalePage
from study_app.protocol.pages.search import SearchPage
from study_app.protocol.pages.survey import SurveyPage
from study_app.settings import Settings
from trainer.items import Item

__all__ = ["Description", "Form", "Journey", "NotAnswered", "PageKind", "SimulatedPerson", "pages_of", "question_kind"]

_KINDS: dict[str, type[PageKind]] = {
    "instructions": InstructionsPage,
    "question": RatingPage,
    "grid": GridPage,
    "pair": PairPage,
    "search": SearchPage,
    "check": CheckPage,
    "recommendation": RecommendationPage,
    "comparison": ComparisonPage,
    "scale": ScalePage,
    "before": SurveyPage,
    "between": SurveyPage,
    "after": SurveyPage,
}


def pages_of(settings: Settings, items: Mapping[str, Item]) -> dict[str, PageKind]:
    """Return the study's pages by kind. Describing and exporting stored steps needs no more than this."""
    return {kind: page(settings, items) for kind, page in _KINDS.items()}


def question_kind(format_name: str) -> str:
    """Return the kind of page that asks in this format. Stored rating pages have always been of kind "question"."""
    return "question" if format_name == "rating" else format_name
