"""`gslim serve` with no proxy in front."""

import os
import signal
import socket
from contextlib import ExitStack
from pathlib import Path

import pytest
import requests

from study_app.server import listen, worker
from study_app.study.answering import locate
from tests.support.actors import attribute
from tests.support.crowd import Crowd, Participant, discrepancies
from tests.support.programs import DEPLOY, gslim, wait_until
from trainer.errors import InputError

FORM = "Host: x\r\nContent-Type: application/x-www-form-urlencoded"


def joined(server):
    person = Participant(server.port)
    while not person.joined:
        person.click()
    person.connection.close()
    return person


def send(server, text):
    connection = socket.socket()
    connection.settimeout(60)
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    connection.connect(("127.0.0.1", server.port))
    connection.sendall(text.encode())
    return connection


def exchange(server, text):
    """Send this, hang up, and return the reply."""
    with send(server, text) as connection, connection.makefile("rb") as reply:
        connection.shutdown(socket.SHUT_WR)
        return reply.read()


def test_hundreds_of_slow_clients_hold_nobody_up(set_up, serve):
    set_up()
    server = serve()
    poster = attribute(joined(server).page, 'class="poster" src')
    half_sent = ["", "GET / HTTP/1.1\r\nHost:", f"POST / HTTP/1.1\r\n{FORM}\r\nContent-Length: 99\r\n\r\nconsent="]
    never_hangs_up = "GET /healthz HTTP/1.0\r\n\r\n"
    never_reads = f"GET {poster} HTTP/1.1\r\nHost: x\r\n\r\n" * 20
    with ExitStack() as stack:
        for text in [never_hangs_up] * 100 + [never_reads] * 20:
            stack.enter_context(send(server, text))
        waiting = [stack.enter_context(send(server, text)) for text in half_sent * 100]
        person = Participant(server.port).take_part()

        assert person.finished
        assert person.failures == 0
        waiting[-1].sendall(b"x" * 91)  # they were waited for, and not thrown out
        assert waiting[-1].recv(12) == b"HTTP/1.1 400"


def test_a_silent_client_is_given_up_on(monkeypatch):
    monkeypatch.setattr(worker, "SILENCE_SECONDS", 1)
    with listen("127.0.0.1", 0) as listener, socket.create_connection(listener.getsockname()):
        with listener.accept()[0] as accepted, pytest.raises(BlockingIOError):
            worker.limit_silence(accepted)
            accepted.recv(1)
        with pytest.raises(InputError, match="Choose another --port"):
            listen(*listener.getsockname())


def test_broken_and_forged_requests_change_nothing_and_are_logged_anonymously(set_up, serve, log):
    study = set_up(before=[{"id": "why", "kind": "text", "text": "Why?"}])
    server = serve()
    path = joined(server).path
    token, post = path.rpartition("/")[2], f"POST {path} HTTP/1.1\r\n{FORM}\r\n"

    assert exchange(server, f"{post}Content-Length: 40\r\n\r\nstep=0&answer=Half of") == b""
    exchange(server, f"{post}Transfer-Encoding: chunked\r\n\r\n28\r\nstep=0&answer=Half of")
    assert b" 413 " in exchange(server, f"{post}Content-Length: 999999\r\n\r\n")
    assert b" 400 " in exchange(server, f"GET {path} oops HTTP/1.1\r\n\r\n")
    assert locate(study, token).visit.steps_done == 0
    exchange(server, f"{post}Transfer-Encoding: chunked\r\n\r\n11\r\nstep=0&answer=All\r\n0\r\n\r\n")
    assert locate(study, token).steps[0].text == "All"

    forged = {"X-Forwarded-Proto": "https", "X-Forwarded-Ssl": "on", "X-Forwarded-Host": "elsewhere.example"}
    forged |= {"X-Forwarded-Prefix": "/forged", "SCRIPT_NAME": "/admin"}
    reply = requests.get(f"{server.address}/admin/login", headers=forged)
    assert "Secure" not in reply.headers["Set-Cookie"]
    assert 'href="/static/' in reply.text
    assert requests.get(f"{server.address}/admin", headers=forged).url == f"{server.address}/admin/login"

    printed, _, logged = log.read_text().partition("/admin/\n")
    assert printed == f"Participants: {server.address}/\nAdmin:        {server.address}"
    assert "malformed request" in logged
    assert token not in logged
    assert "127.0.0.1" not in logged


def test_a_reload_reads_the_settings_again_and_drops_no_request(set_up, open_study, serve, log):
    study, server = set_up(), serve("--config", DEPLOY / "gunicorn.conf.py", workers=2)

    def reload(**sections):
        open_study(**sections)
        wait_until(lambda: len(server.workers) == 2)
        earlier = set(server.workers)
        server.process.send_signal(signal.SIGHUP)
        wait_until(lambda: not earlier & set(server.workers))
        return requests.get(server.address).text

    with Crowd(server.port, 4, pause=0.1) as crowd:
        wait_until(lambda: crowd.answers)
        assert "A new title" in reload(study={"title": "A new title"})
        assert "A new title" in reload(protocol={"questions": 3})
    assert "goes on with its earlier settings" in log.read_text()
    assert crowd.failures == 0
    assert discrepancies(study, [person.take_part() for person in crowd.people]) == []


def test_a_server_goes_on_whatever_is_edited_beside_it(set_up, open_study, folder, serve, log, tmp_path):
    set_up()
    (config := tmp_path / "gunicorn.conf.py").write_text("graceful_timeout = 5")
    server = serve("--config", config)
    open_study(protocol={"attention_checks": 1})
    assert "uses its settings" in gslim("simulate", folder, "--participants", 1)
    assert joined(server)

    (translations := folder / "translations/en/LC_MESSAGES").mkdir(parents=True)
    (translations / "messages.mo").touch()
    config.write_text("graceful_timeout = ")
    earlier = set(server.workers)
    server.process.send_signal(signal.SIGHUP)
    wait_until(lambda: not earlier & set(server.workers))
    assert joined(server)
    assert "messages.mo cannot be read" in log.read_text()
    assert "gunicorn.conf.py cannot be used" in log.read_text()


def test_listening_for_other_machines_is_announced(folder, monkeypatch):
    monkeypatch.setattr("study_app.server.run", lambda *_, **__: None)
    assert "plain HTTP" not in gslim("serve", folder, "--port=0")
    output = gslim("serve", folder, "--port=0", "--host=0.0.0.0")
    assert "plain HTTP" in output
    assert "Participants: http://127.0.0.1:" in output


def test_stopping_lets_a_request_finish(set_up, serve):
    study, server = set_up(), serve()
    path = joined(server).path
    head = f"POST {path} HTTP/1.1\r\n{FORM}\r\nContent-Length: 15\r\nExpect: 100-continue\r\n\r\n"
    with send(server, head) as connection:
        assert b" 100 " in connection.recv(100)
        server.process.terminate()
        os.kill(*server.workers, signal.SIGTERM)  # as the master is about to, so that it has come before the body
        connection.sendall(b"step=0&rating=5")
        assert connection.recv(12) == b"HTTP/1.1 303"

    assert server.process.wait() == 0
    assert locate(study, path.rpartition("/")[2]).steps[0].rating == 5


def test_a_worker_maps_the_bundle_and_loads_no_training_library(set_up, serve):
    study, server = set_up(), serve()
    Participant(server.port).take_part()
    mapped = Path(f"/proc/{server.workers[0]}/maps").read_text().splitlines()

    assert {line.split()[1] for line in mapped if str(study.folder / "bundle") in line} == {"r--s"}
    assert not [line for line in mapped if any(f"/{name}/" in line for name in ("scipy", "numba", "pyarrow"))]
