"""Simulated participants, who go through the real pages.

Their tastes come from the users who were kept out of training. Their times, survey answers and lapses are made up, the
same for every arm: they are there so that a rehearsal fills every table, and say nothing about people.
"""

import html
import re
import time
from math import log
from random import Random

import numpy as np
from flask import Flask
from flask.testing import FlaskClient
from werkzeug.test import TestResponse

from study_app.protocol.allocation import allocate
from study_app.protocol.pages import SimulatedPerson
from study_app.storage import visits
from study_app.study import Study
from study_app.study.answering import locate
from trainer.bundle import Bundle
from trainer.errors import InputError
from trainer.progress import track

SIMULATED_TIME = "study_app.simulated_time"  # in the WSGI environment, where no request from outside can put it

ONE_DROP_OUT_IN = 20
ONE_SPEEDER_IN = 25
STARTED_HOURS_AGO = (2, 26)  # long enough for everybody to have ended, and for the drop-outs to be idle
USUAL_PACE, SPEEDERS_PACE = 0.5, 0.06  # the median share of a page's allowed time that they take
PACE_SPREAD, PAGE_SPREAD = 0.3, 0.4  # standard deviations of the log time, between people and between pages

KEPT_SHARE, BORROWED_SHARE = 0.8, 0.2  # of one held-out user's ratings, and of a second one's
STARS_SPREAD = 0.4  # by which a person differs from those users on an item that they know
GUESS_SPREAD = 0.7  # by which their expectation of an unknown item differs from what like-minded users gave it
GUESS_SHRINKAGE = 0.2  # draws an item that few like-minded users rated towards the person's mean

_HIDDEN_FIELD = re.compile(r'<input type="hidden" name="(\w+)" value="([^"]*)"')


def simulate(app: Flask, participants: int, seed: int | None = None, arm: str | None = None) -> int:
    """Send so many simulated participants through the study, or through one `arm`. Return how many finished."""
    site = app.extensions["site"]
    study: Study = site.study
    random, tastes = Random(seed), Tastes(study.bundle)
    weights = {name: each.weight for name, each in study.settings.arms.items() if arm in (None, name)}
    users = random.sample(range(tastes.users), tastes.users)  # nobody twice before all have been
    drop_outs = set(random.sample(range(participants), participants // ONE_DROP_OUT_IN))
    speeders = set(random.sample(range(participants), participants // ONE_SPEEDER_IN))
    starts = sorted(time.time() - 3600 * random.uniform(*STARTED_HOURS_AGO) for _ in range(participants))
    client = app.test_client(use_cookies=False)

    block: list[str] = []
    finished = 0
    for number in track(range(participants), "Simulating participants"):
        assigned, block = allocate(block, weights, weights, random)
        own_random = Random(random.getrandbits(64))  # so that the length of one path changes nobody else
        stars, expected = tastes.draw(users[number % len(users)], own_random)
        person = SimulatedPerson(stars, expected, attentive=number not in speeders, random=own_random)
        pages = len(study.path.outline_of(assigned))
        patience = own_random.randrange(pages) if number in drop_outs else pages
        link = _consent(client, site.sign_pass("simulated", assigned))
        if _answer(study, client, link, person, starts[number], patience):
            finished += 1
    return finished


class Tastes:
    """Makes any number of distinct tastes from the held-out users."""

    def __init__(self, bundle: Bundle) -> None:
        self.ids = [item.id for item in bundle.items]
        self.stand_ins = stand_ins = bundle.stand_ins
        self.users = len(stand_ins)
        # For each rating: whose it is, and how far it lies from their mean.
        self.rater = np.repeat(np.arange(self.users), np.diff(stand_ins.starts))
        means = np.bincount(self.rater, stand_ins.stars) / np.maximum(np.bincount(self.rater), 1)
        self.deviation = stand_ins.stars - means[self.rater]

    def draw(self, user: int, random: Random) -> tuple[dict[str, float], dict[str, float]]:
        """Return the stars of someone who resembles this user, and the stars that they would expect of every item."""
        rated: dict[int, float] = {}
        for source, share in ((random.randrange(self.users), BORROWED_SHARE), (user, KEPT_SHARE)):
            for column, stars in self.stand_ins.ratings(source).items():
                if random.random() < share:
                    rated[column] = min(5, max(1, round(random.gauss(stars, STARS_SPREAD))))
        rated = rated or self.stand_ins.ratings(user)
        noise = np.random.default_rng(random.getrandbits(64)).normal(0, GUESS_SPREAD, len(self.ids))
        expected = dict(zip(self.ids, (self._predict(rated) + noise).tolist(), strict=True))
        return {self.ids[column]: stars for column, stars in rated.items()}, expected

    def _predict(self, rated: dict[int, float]) -> np.ndarray:
        """Predict each item's stars from the held-out users who agree with these ratings. No arm has a part in it."""
        columns, size = self.stand_ins.items, len(self.ids)
        mean = np.mean(list(rated.values()) or [3])
        own = np.zeros(size)
        own[list(rated)] = np.array(list(rated.values())) - mean
        agreement = np.bincount(self.rater, own[columns] * self.deviation, self.users).clip(min=0)
        weight = (agreement / max(agreement.max(), 1))[self.rater]
        support = np.bincount(columns, weight, size) + GUESS_SHRINKAGE
        return np.asarray(mean + np.bincount(columns, weight * self.deviation, size) / support)


def hidden_fields(page: str) -> dict[str, str]:
    return {name: html.unescape(value) for name, value in _HIDDEN_FIELD.findall(page)}


def _consent(client: FlaskClient, credential: str) -> str:
    """Return the new participant's personal link."""
    start = _checked(client.get("/", query_string={"rehearsal": credential}))
    reply = client.post("/", data=hidden_fields(start.text) | {"consent": "yes"}, follow_redirects=True)
    return _checked(reply).request.path


def _answer(study: Study, client: FlaskClient, link: str, person: SimulatedPerson, clock: float, patience: int) -> bool:
    """Answer at most `patience` pages, starting at the time `clock`. Return whether that reached the end."""
    token, random = link.rpartition("/")[2], person.random
    pace = random.gauss(log(USUAL_PACE if person.attentive else SPEEDERS_PACE), PACE_SPREAD)
    place = locate(study, token)
    assert place is not None
    with study.database.write(alone=False) as connection:
        visits.backdate(connection, place.visit.id, clock)
    for _ in range(patience):
        if not place or not (step := place.current):
            break
        page = study.path.pages[step.kind]
        clock += page.seconds(step) * random.lognormvariate(pace, PAGE_SPREAD)
        form = {"step": step.number, **page.simulate(step, place.journey(study), person)}
        as_the_script = {"X-Requested-With": "fetch"}
        _checked(client.post(link, data=form, headers=as_the_script, environ_overrides={SIMULATED_TIME: clock}))
        place = locate(study, token)
    return bool(place and place.visit.finished_at)


def _checked(reply: TestResponse) -> TestResponse:
    if reply.status_code != 200:
        raise InputError(f"A simulated participant got the reply “{reply.status}”. The log above gives the cause.")
    return reply
