"""Who goes first when a worker has more requests than places."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

from flask import Flask
from werkzeug.test import Client

from study_app.server import worker
from tests.support.programs import wait_until


def test_an_answer_does_not_wait_for_a_queue_of_newcomers(monkeypatch):
    monkeypatch.setattr(worker, "LONGEST_WAIT_SECONDS", 60)
    monkeypatch.setattr(worker, "LONGEST_ENTRANCE_SECONDS", 60)
    app, inside, may_go_on = Flask(__name__), [], Event()
    app.config["MAX_CONTENT_LENGTH"] = 100

    @app.post("/")
    def consent():
        inside.append("newcomer")
        return str(may_go_on.wait(60))

    app.add_url_rule("/s/token", "answer", lambda: "stored", methods=["POST"])
    queue = worker.RequestQueue(app)

    def post(path):
        return Client(queue).post(path).text

    with ThreadPoolExecutor(6) as pool:
        newcomers = [pool.submit(post, "/") for _ in range(5)]
        try:
            wait_until(lambda: inside)
            assert pool.submit(post, "/s/token").result(timeout=20) == "stored"
            assert len(inside) == 1
        finally:
            may_go_on.set()
    assert [each.result() for each in newcomers] == ["True"] * 5
