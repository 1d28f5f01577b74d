"""What the service takes and gives, and the OpenAPI description that is made from these models."""

from importlib.metadata import version
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, SkipValidation
from pydantic.json_schema import models_json_schema

from trainer.formats import Answer
from trainer.onboarding import LIST_LENGTH, Onboarding
from trainer.options.arms import FormatName, Pool

MOST_BYTES = 256_000  # of a request's body
MOST_ITEMS = 1000  # in a list
MOST_LOOKED_UP = 100  # ids in one address
MOST_LETTERS = 200  # of a search


class Message(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class AnsweredPage(Message):
    items: list[str] = []
    """The ids that /ask gave, in any order. A search has none."""

    answer: SkipValidation[Answer]  # `Onboarding` checks it, and says what would fit the format
    """For a rating 1 to 5, or 0 for "don't know". For a grid or a search, a list of ids, which may be empty. For a pair
    an id, "equal" or "neither"."""


class AskRequest(Message):
    answers: list[AnsweredPage]
    """All the pages that this user has answered, from the first."""

    seed: int = 0
    """Any number that stays the same for one user. It orders a page's items, and decides what an arm draws by lot."""


class RecommendRequest(AskRequest):
    n: int = Field(default=LIST_LENGTH, ge=1, le=MOST_ITEMS)
    """The length of the list."""

    pool: Pool = "all"
    """Whether to recommend from all items, or to leave out the most popular."""

    recommender: str | None = None
    """One of the arm's recommenders. By default, its own."""


class ItemsQuery(Message):
    id: list[str] = Field(min_length=1, max_length=MOST_LOOKED_UP)
    """An item's id. Repeat it for each item."""


class SearchQuery(Message):
    q: str = Field(max_length=MOST_LETTERS)
    """What the user has typed so far."""


class ItemIds(Message):
    items: list[str]
    """Ids, the best first."""


class NextPage(Message):
    format: FormatName
    items: list[str]
    """The ids to show, in this order. There are none when done, and none on a search page."""

    done: bool
    """Whether the arm has asked enough."""


class ItemDetails(Message):
    id: str
    title: str
    year: int | None
    abstract: str
    source_url: str | None
    facts: dict[str, str]
    poster: str | None
    """A file under /posters/."""

    thumbnail: str | None
    """Likewise, and small enough for a grid."""


class CreditLine(Message):
    text: str
    url: str | None
    logo: str | None
    """A file under /posters/."""


class Details(Message):
    items: list[ItemDetails]
    credits: list[CreditLine]
    """The notices that the sources of these details require wherever they are shown."""


class Health(Message):
    status: str
    arm: str
    format: FormatName
    pages: int
    """The most pages that the arm shows."""

    page_size: int
    """The items that a page shows, or that a search may name."""


class Problem(Message):
    message: str
    field: str | None = None
    """The part of the request that is wrong, such as answers[2].answer."""


_OPERATIONS: dict[str, tuple[str, str, type[Message] | None, type[Message]]] = {  # method, summary, request, reply
    "/ask": ("post", "The next page", AskRequest, NextPage),
    "/recommend": ("post", "The best items that were not shown or named", RecommendRequest, ItemIds),
    "/search": ("get", "The items whose titles fit what was typed", SearchQuery, ItemIds),
    "/items": ("get", "Titles, abstracts and posters", ItemsQuery, Details),
    "/healthz": ("get", "Whether the service is up, and what it serves", None, Health),
}


def openapi(onboarding: Onboarding) -> dict[str, Any]:
    bodies = [request for method, _, request, _ in _OPERATIONS.values() if request and method == "post"]
    models: list[type[Message]] = [*bodies, *(reply for *_, reply in _OPERATIONS.values()), Problem]
    references, schemas = models_json_schema(
        [(model, "validation") for model in models], ref_template="#/components/schemas/{model}"
    )

    def holding(model: type[Message], **further: object) -> dict[str, Any]:
        return {"content": {"application/json": {"schema": references[model, "validation"], **further}}}

    paths: dict[str, Any] = {}
    for path, (method, summary, request, reply) in _OPERATIONS.items():
        responses = {
            "200": {"description": summary, **holding(reply)},
            "4XX": {"description": "The request cannot be used", **holding(Problem)},
        }
        operation: dict[str, Any] = {"operationId": path[1:], "summary": summary, "responses": responses}
        if request in bodies:
            example = {"answers": _example_answers(onboarding), "seed": 7}
            operation["requestBody"] = {"required": True, **holding(request, example=example)}
        elif request:
            operation["parameters"] = [
                {"name": name, "in": "query", "required": True, "schema": schema}
                for name, schema in request.model_json_schema()["properties"].items()
            ]
        paths[path] = {method: operation}
    paths["/posters/{name}"] = {"get": _POSTER}
    return {
        "openapi": "3.1.0",
        "info": {"title": f"Onboarding: {onboarding.name}", "version": version("gslim-study")},
        "servers": [{"url": "."}],  # wherever this description is served, also under a proxy's prefix
        "paths": paths,
        "components": {"schemas": schemas["$defs"]},
    }


_POSTER = {
    "operationId": "poster",
    "summary": "An image that /items names",
    "parameters": [{"name": "name", "in": "path", "required": True, "schema": {"type": "string"}}],
    "responses": {
        "200": {"description": "The image", "content": {"image/*": {}}},
        "404": {"description": "There is no such image"},
    },
}


def _example_answers(onboarding: Onboarding) -> list[dict[str, object]]:
    """The first page, answered by someone who likes its first item."""
    page = onboarding.ask([], seed=7)
    if not page:
        return []
    liked = page.items[0] if page.items else next(iter(onboarding.items))
    return [{"items": page.items, "answer": onboarding.answer_as(page, {liked: 5})}]
