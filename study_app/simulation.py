"""Simulated participants. They go through the real pages, and answer as users who were kept out of training did."""

import html
import re
from collections.abc import Mapping
from random import Random

from flask import Flask
from flask.testing import FlaskClient

from study_app.protocol.allocation import allocate
from trainer.errors import InputError
from trainer.progress import track

_HIDDEN_FIELD = re.compile(r'<input type="hidden" name="(\w+)" value="([^"]*)"')


def simulate(app: Flask, participants: int, seed: int | None = None) -> None:
    site = app.extensions["site"]
    bundle, random = site.study.bundle, Random(seed)
    weights = {name: arm.weight for name, arm in site.study.settings.arms.items()}
    users = random.sample(range(len(bundle.stand_ins)), len(bundle.stand_ins))  # nobody twice before all have been
    block: list[str] = []
    client = app.test_client(use_cookies=False)
    for number in track(range(participants), "Simulating participants"):
        arm, block = allocate(block, weights, weights, random)
        rated = bundle.stand_ins.ratings(users[number % len(users)])
        stars = {bundle.items[column].id: value for column, value in rated.items()}
        _take_part(client, site.sign_pass("simulated", arm), stars, random)


def fill_in(page: str, stars: Mapping[str, float], random: Random) -> dict[str, str]:
    """Answer a step's page as someone who gave these `stars`, by item id, and knows no other item."""
    form = hidden_fields(page)
    if instructed := re.search(r'data-instructed="(\d)"', page):
        return form | {"rating": instructed[1]}
    if item := re.search(r'data-item-id="([^"]*)"', page):
        rating = stars.get(html.unescape(item[1]), 0)
        if 'name="rating"' in page:
            return form | {"rating": str(max(1, int(rating + 0.5)) if rating else 0)}
        verdict = "very_good" if rating >= 4.5 else "good" if rating >= 3.5 else "bad" if rating else "dont_know"
        return form | {"known": "1" if rating else "0", "verdict": verdict}
    options = re.findall(r'name="answer" value="(\d+)"', page)
    return form | {"answer": random.choice(options) if options else "Simulated answer"}


def hidden_fields(page: str) -> dict[str, str]:
    return {name: html.unescape(value) for name, value in _HIDDEN_FIELD.findall(page)}


def _take_part(client: FlaskClient, credential: str, stars: Mapping[str, float], random: Random) -> None:
    start = client.get("/", query_string={"rehearsal": credential})
    reply = client.post("/", data=hidden_fields(start.text) | {"consent": "yes"}, follow_redirects=True)
    address = reply.request.path
    while reply.status_code == 200:
        if "data-completed" in reply.text:
            return
        reply = client.post(address, data=fill_in(reply.text, stars, random), headers={"X-Requested-With": "fetch"})
    raise InputError(f"A simulated participant got the reply “{reply.status}”. The log above gives the cause.")
