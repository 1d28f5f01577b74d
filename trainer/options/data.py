"""Where ratings and details come from, and which items make the catalogue."""

from pathlib import Path
from typing import Literal, Self, get_args

from pydantic import ConfigDict, Field, field_validator, model_validator

from trainer.options import Options

MOVIELENS = {  # name -> the zip's MD5
    "ml-100k": "0e33842e24a9c977be4e0107933c0723",
    "ml-1m": "c4d9eecfca2ab87c1945afe126590906",
    "ml-10m": "ce571fd55effeba0271552578f2648bd",
    "ml-20m": "cd245b17a1ae2cc31bb14903e1204af3",
    "ml-25m": "6b51fb2759a8657d3bfcbfc42b592ada",
    "ml-32m": "d472be332d4daa821edc399621853b57",
    "ml-latest-small": None,  # may change, so its checksum is fetched too
}
SERVICES = ("wikipedia", "tmdb")
DETAILS_NAMES = (*SERVICES, "none")  # any other source of details is a folder
PAPERS_MIN_YEAR = 1995

Feedback = Literal["stars", "counts", "clicks"]
FEEDBACK = get_args(Feedback)
TitlesColumn = Literal["id", "title", "year", "author", "director", "series", "imdb_id", "tmdb_id"]
LinksColumn = Literal["id", "imdb_id", "tmdb_id"]
DetailsColumn = Literal["id", "abstract", "source_url", "title", "year", "author", "director", "series"]

_URL = r"^https?://\S+$"


class RatingsOptions(Options):
    """The ratings that the arms learn from."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    source: str = Field(min_length=1)
    """A data set's name (such as "ml-25m"), a zip, a folder or one ratings file."""

    feedback: Feedback = "stars"
    """What a row says: "stars" (a rating), "counts" (how often or how long) or "clicks" (only that it happened)."""

    user_column: str | None = None
    """The users' column, if its name is unusual. In a file with no header, its number, from 1."""

    item_column: str | None = None
    """The items' column, likewise. The titles and details files may use this name too."""

    rating_column: str | None = None
    """The column of ratings, counts or clicks, likewise."""

    time_column: str | None = None
    """The column that says which of a user's repeated ratings is the latest, likewise."""

    scale: tuple[float, float] | None = None
    """The lowest and highest rating, such as [1, 10], to map onto 1-5. By default, ratings are 0.5 to 5 stars."""

    unrated: float | None = None
    """A value that means "not rated", such as 0. Rows with it are skipped."""

    titles: Path | None = None
    """A table of id, title and, optionally, year and series. By default, the one beside the ratings."""

    titles_columns: dict[TitlesColumn, str] = Field(default_factory=dict)
    """That table's columns, where they are unusual or in doubt, such as { id = "work_id", title = "label" }."""

    links: Path | None = None
    """A table of id, imdbId and tmdbId, for exact look-ups of details. By default, links.csv beside the ratings."""

    links_columns: dict[LinksColumn, str] = Field(default_factory=dict)
    """That table's columns, likewise: id, imdb_id and tmdb_id."""

    download_url: str = Field(default="https://files.grouplens.org/datasets/movielens", pattern=_URL)
    """Where data sets given by name are downloaded from."""

    @field_validator("scale")
    @classmethod
    def _ascending(cls, scale: tuple[float, float] | None) -> tuple[float, float] | None:
        if scale and scale[0] >= scale[1]:
            raise ValueError("give the lowest rating first, then the highest")
        return scale

    @model_validator(mode="after")
    def _only_stars_have_a_scale(self) -> Self:
        if self.scale and self.feedback != "stars":
            raise ValueError(f"{self.feedback} have no scale; leave the scale out")
        return self


class DetailsOptions(Options):
    """Posters and abstracts."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    source: str = Field(default="wikipedia", min_length=1)
    """Either "wikipedia", "tmdb", a folder that holds details.csv and posters/, or "none" for titles alone."""

    columns: dict[DetailsColumn, str] = Field(default_factory=dict)
    """The columns of details.csv, where they are unusual or in doubt, such as { abstract = "blurb" }."""

    show: dict[str, str] = Field(default_factory=dict)
    """Further columns of the titles or details to show, each under a label, such as { Author = "Book-Author" }."""

    contact: str | None = None
    """Your email address or web page. Wikimedia requires it of whoever runs the requests; only they receive it."""

    language: str = Field(default="en", pattern=r"^[a-z]{2,3}(-[A-Za-z]{2,8})?$")
    """The language of abstracts from Wikipedia or TMDB, such as "de"."""

    kind: str = Field(default="film", min_length=1)
    """Wikipedia's word for an item, as in "Emma (novel)". Left at "film", it follows item under [study]."""

    abstract_length: int = Field(default=600, ge=50)
    """The most characters in an abstract. Longer ones are cut at the end of a sentence."""

    drop_reception: bool = True
    """Drop English sentences on reviews, awards and takings, which would bias a rating."""

    requests_per_second: float | None = Field(default=None, gt=0)
    """How fast to ask. By default 3 for Wikimedia and 30 for TMDB, which is within their limits."""

    narrow_originals: bool = False
    """Fetch the original of a Wikipedia poster whose best thumbnail is 120 pixels wide. Wikimedia throttles these."""

    tmdb_key_variable: str = Field(default="TMDB_API_KEY", pattern=r"^[A-Z][A-Z0-9_]{0,29}$")
    """The name of the environment variable that holds your TMDB key or read access token."""

    tmdb_logo: Path | None = None
    """TMDB's logo (SVG or PNG), which its terms require: see https://www.themoviedb.org/about/logos-attribution."""

    tmdb_url: str = Field(default="https://api.themoviedb.org/3", pattern=_URL)
    """TMDB's API."""

    wikidata_url: str = Field(default="https://query.wikidata.org/sparql", pattern=_URL)
    """Wikidata's query service. Its announced successor is https://query-next.wikidata.org/sparql."""

    wikidata_api_url: str | None = Field(default=None, pattern=_URL)
    """Wikidata's API, for when its query service refuses. By default the real one, unless both other URLs are moved."""

    wikipedia_url: str = Field(default="https://{language}.wikipedia.org/w/api.php", pattern=_URL)
    """Wikipedia's API."""

    @field_validator("show", mode="before")
    @classmethod
    def _headings_are_their_own_labels(cls, show: object) -> object:
        headings = [show] if isinstance(show, str) else show
        return {str(heading): heading for heading in headings} if isinstance(headings, list | tuple) else show


class CatalogueOptions(Options):
    """Which items participants can see."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    min_year: int = Field(default=PAPERS_MIN_YEAR, ge=0)
    """Keep items from this year on; 0 keeps all years. The default applies only if nearly all items have a year."""

    min_ratings: int | None = Field(default=None, ge=1)
    """The fewest ratings an item needs. By default, an eighth of the square root of the number of users."""

    require_poster: bool = True
    """Drop items that have no poster."""

    require_abstract: bool = True
    """Drop items that have no abstract."""

    one_per_series: bool = True
    """Keep only the most rated item of each series."""

    series: dict[str, str] = Field(default_factory=dict)
    """Corrections, from an item's id to its series, such as { 3114 = "Toy Story", 1721 = "none" }."""

    include: tuple[str, ...] = ()
    """Ids of items to keep whatever the filters say. Such an item stands for its series."""

    exclude: tuple[str, ...] = ()
    """Ids of items to drop."""
