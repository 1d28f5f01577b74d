"""The routes. They translate between JSON and `Onboarding`, which does all the work."""

from collections.abc import Collection
from pathlib import Path

from flask import Flask, Response, abort, request, send_file
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException

from study_app.api.messages import (
    MOST_BYTES,
    AskRequest,
    Details,
    Health,
    ItemIds,
    ItemsQuery,
    Message,
    NextPage,
    Problem,
    RecommendRequest,
    SearchQuery,
    openapi,
)
from trainer.formats.coding import AnsweredPages, InvalidAnswer
from trainer.onboarding import Onboarding
from trainer.title_search import TitleSearch

EXAMPLE = Path(__file__).with_name("example.html")
ANY_ORIGIN = "*"
A_DAY, A_YEAR = 86_400, 365 * 86_400


def create_api(onboarding: Onboarding, origins: Collection[str] = ()) -> Flask:
    """`origins` are the sites whose pages may call the service from a browser, such as "https://shop.example"."""
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = MOST_BYTES
    description, items = openapi(onboarding), onboarding.items
    titles = TitleSearch(list(items.values()), onboarding.counts)
    ids = list(items)
    images = {name for item in items.values() for name in (item.poster, item.small_poster)}
    images |= {credit.logo for credit in onboarding.credits}

    @app.post("/ask")
    def ask() -> Response:
        asked = AskRequest.model_validate_json(request.get_data(), strict=True)
        page = onboarding.ask(_answers(asked), asked.seed)
        return _json(NextPage(format=onboarding.format, items=page.items if page else [], done=page is None))

    @app.post("/recommend")
    def recommend() -> Response:
        asked = RecommendRequest.model_validate_json(request.get_data(), strict=True)
        best = onboarding.recommend(_answers(asked), asked.n, asked.pool, asked.recommender, asked.seed)
        return _json(ItemIds(items=best))

    @app.get("/search")
    def search() -> Response:
        query = SearchQuery.model_validate(request.args.to_dict())
        return _json(ItemIds(items=[ids[column] for column in titles.find(query.q)]))

    @app.get("/items")
    def details() -> Response:
        query = ItemsQuery.model_validate(request.args.to_dict(flat=False))
        if unknown := [item for item in query.id if item not in items]:
            raise InvalidAnswer("id", f"There is no item {unknown[0]!r}.")
        found = {"items": [items[item] for item in query.id], "credits": onboarding.credits}
        return _json(Details.model_validate(found, from_attributes=True))

    @app.get("/posters/<name>")
    def poster(name: str) -> Response:
        if name not in images or not (onboarding.posters / name).is_file():
            abort(404)
        return send_file(onboarding.posters / name, max_age=A_YEAR)  # its name changes whenever the image does

    @app.get("/healthz")
    def health() -> Response:
        sizes = {"pages": onboarding.pages, "page_size": onboarding.page_size}
        return _json(Health(status="ready", arm=onboarding.name, format=onboarding.format, **sizes))

    app.add_url_rule("/openapi.json", "openapi", lambda: description)
    app.add_url_rule("/", "example", lambda: send_file(EXAMPLE))
    app.register_error_handler(ValidationError, _malformed)
    app.register_error_handler(InvalidAnswer, lambda error: _json(Problem(message=str(error), field=error.field), 422))
    app.register_error_handler(HTTPException, _refused)

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers["X-Content-Type-Options"] = "nosniff"
        if origins:
            response.vary.add("Origin")
            if request.origin in origins or ANY_ORIGIN in origins:
                response.access_control_allow_origin = ANY_ORIGIN if ANY_ORIGIN in origins else request.origin
                response.headers["Access-Control-Allow-Headers"] = "Content-Type"
                response.access_control_max_age = A_DAY
        return response

    return app


def _answers(asked: AskRequest) -> AnsweredPages:
    return [{"items": page.items, "answer": page.answer} for page in asked.answers]


def _json(message: Message, status: int = 200) -> Response:
    return Response(message.model_dump_json(), status, mimetype="application/json")


def _malformed(error: ValidationError) -> Response:
    problem = error.errors()[0]
    field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"]).lstrip(".")
    if not field:
        return _json(Problem(message=f'Send a JSON object, such as {{"answers": []}}. {problem["msg"]}.'), 400)
    return _json(Problem(message=f"{field}: {problem['msg']}.", field=field), 422)


def _refused(error: HTTPException) -> Response:
    messages = {
        404: "There is nothing at this address. /openapi.json lists what there is.",
        413: f"The request is over the limit of {MOST_BYTES:,} bytes.",
    }
    status = error.code or 500
    response = _json(Problem(message=messages.get(status) or error.description or error.name), status)
    response.headers.extend((name, value) for name, value in error.get_headers() if name != "Content-Type")
    return response
