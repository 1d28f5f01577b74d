import json
import subprocess
import sys

import numpy as np
import pytest
import requests
from click.testing import CliRunner

from study_app.api import create_api
from study_app.api.messages import MOST_BYTES
from study_app.cli.api import command
from tests.support.programs import running
from trainer.bundle.load import read_manifest
from trainer.onboarding import Onboarding

SHOP = "https://shop.example"


@pytest.fixture(scope="module")
def grid(every_arm):
    return Onboarding.load(every_arm, "pop_grid")


@pytest.fixture
def client(grid):
    return create_api(grid).test_client()


def test_the_api_and_python_agree_for_every_built_in_arm_and_format(every_arm):
    formats = set()
    for arm in read_manifest(every_arm / "bundle").arms:
        onboarding, client = Onboarding.load(every_arm, arm), create_api(Onboarding.load(every_arm, arm)).test_client()
        formats.add(onboarding.format)
        for seed in (0, 7, 2**63 + 1):
            stars = dict(zip(onboarding.items, np.random.default_rng(seed).choice([0, 0, 2, 4, 5], 999), strict=False))
            answers = []
            while True:
                page, reply = (
                    onboarding.ask(answers, seed),
                    client.post("/ask", json={"answers": answers, "seed": seed}),
                )
                assert reply.json == {
                    "format": onboarding.format,
                    "items": page.items if page else [],
                    "done": not page,
                }
                if not page:
                    break
                answers.append({"items": page.items, "answer": onboarding.answer_as(page, stars, seed)})
            for options in ({}, {"n": 5, "pool": "long_tail", "seed": seed}):
                reply = client.post("/recommend", json={"answers": answers, **options})
                assert reply.json == {"items": onboarding.recommend(answers, **options)}, arm
    assert formats == {"rating", "grid", "pair", "search"}


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({}, "answers"),
        ({"answers": [], "sed": 1}, "sed"),
        ({"answers": [], "seed": "7"}, "seed"),
        ({"answers": [], "n": 0}, "n"),
        ({"answers": [], "n": 10**9}, "n"),
        ({"answers": [], "pool": "head"}, "pool"),
        ({"answers": [], "recommender": "other"}, "recommender"),
        ({"answers": [{"items": ["1", "2", "3", "4"]}]}, "answers[0].answer"),
        ({"answers": [{"items": ["1", "2", "3", 4], "answer": []}]}, "answers[0].items[3]"),
        ({"answers": [{"items": ["1", "2", "3", "unknown"], "answer": []}]}, "answers[0].items"),
        ({"answers": [{"items": ["1", "2", "3", "3"], "answer": []}]}, "answers[0].items"),
        ({"answers": [{"items": ["1", "2", "3", "4"], "answer": 5}]}, "answers[0].answer"),
        ({"answers": [{"items": ["1", "2", "3", "4"], "answer": ["5"]}]}, "answers[0].answer"),
        ({"answers": [{"answer": []}] * 3}, "answers"),
    ],
)
def test_bad_input_gets_a_message_that_names_the_field(client, body, field):
    reply = client.post("/recommend", json=body)
    assert (reply.status_code, reply.json["field"]) == (422, field) and reply.json["message"].startswith(f"{field}: ")


@pytest.mark.parametrize(
    ("method", "path", "body", "status"),
    [
        *(("POST", "/ask", body, 400) for body in (b"", b"[]", b'{"answers": [', b"\xff", b"[" * 100_000)),
        ("POST", "/ask", b" " * (MOST_BYTES + 1), 413),
        ("GET", "/ask", None, 405),
        ("GET", "/admin/", None, 404),
        ("GET", "/posters/unknown.jpg", None, 404),
        ("GET", "/items?id=unknown", None, 422),
        ("GET", "/items", None, 422),
        ("GET", "/search?q=" + "a" * 201, None, 422),
    ],
    ids=lambda value: str(value)[:12],
)
def test_every_refusal_is_json(client, method, path, body, status):
    reply = client.open(path, method=method, data=body)
    assert reply.status_code == status and reply.json["message"]


def test_titles_and_posters_are_at_hand(client, grid):
    item = grid.items["7"]
    assert client.get("/search", query_string={"q": item.title[:7].upper()}).json["items"][0] == "7"
    (details,) = client.get("/items?id=7").json["items"]
    assert (details["title"], details["year"], details["abstract"]) == (item.title, 2001, item.abstract)
    with client.get(f"/posters/{details['thumbnail']}") as reply:
        assert (reply.mimetype, reply.data) == ("image/jpeg", (grid.posters / item.thumbnail).read_bytes())


@pytest.mark.parametrize(
    ("allowed", "origin", "granted"),
    [([], SHOP, None), ([SHOP], SHOP, SHOP), ([SHOP], f"{SHOP}.org", None), (["*"], SHOP, "*")],
)
def test_only_allowed_origins_may_read_replies(grid, allowed, origin, granted):
    client = create_api(grid, allowed).test_client()
    for method in ("OPTIONS", "POST"):  # the second is refused, and a page must be able to read why
        reply = client.open("/ask", method=method, headers={"Origin": origin})
        assert reply.access_control_allow_origin == granted


def test_the_description_covers_every_route_and_its_example_works(client):
    description = client.get("/openapi.json").json
    routes = {rule.rule.replace("<name>", "{name}") for rule in client.application.url_map.iter_rules()}
    assert routes - {"/", "/openapi.json"} == description["paths"].keys()
    example = description["paths"]["/recommend"]["post"]["requestBody"]["content"]["application/json"]["example"]
    assert len(client.post("/recommend", json=example).json["items"]) == 10


def test_a_mistyped_origin_is_refused(every_arm):
    result = CliRunner().invoke(command, [str(every_arm), "--allow-origin", "shop.example"])
    assert result.exit_code == 2 and "https://shop.example" in result.output


def test_the_service_loads_nothing_of_the_study_or_of_training(every_arm):
    code = (
        "import sys; from study_app.cli.api import *; create_api(Onboarding.load(*sys.argv[1:])); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code, every_arm, "gslim_rating"], text=True).split()
    assert {"scipy", "numba", "pyarrow", "sqlalchemy"}.isdisjoint(loaded)


def test_a_saved_arm_is_served_under_gunicorn_and_schemathesis_finds_no_fault(grid, tmp_path):
    grid.save(tmp_path / "winner")
    with running("api", tmp_path / "winner", "--workers=1", "--allow-origin=HTTPS://Shop.example:443/") as address:
        reply = requests.post(f"{address}/ask", json.dumps({"answers": []}), headers={"Origin": SHOP}, timeout=60)
        assert (reply.json()["items"], reply.headers["Access-Control-Allow-Origin"]) == (grid.ask([]).items, SHOP)
        checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
        options = [f"--url={address}", f"--checks={checks}", "--seed=1", "--max-examples=20", "--no-color"]
        program = [sys.executable, "-m", "schemathesis.cli", "run", f"{address}/openapi.json", *options]
        result = subprocess.run(program, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.returncode == 0 and "Tested: 6" in result.stdout, result.stdout
