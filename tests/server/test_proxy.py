"""Studies behind nginx, with deploy/'s files: TLS and a sub-path."""

import io
import os
import re
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
import zipfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import urljoin

import pytest
import requests

from study_app.simulation import hidden_fields
from tests.support.actors import PASSWORD, read_csv
from tests.support.crowd import log_in
from tests.support.programs import DEPLOY, Nginx, answers, gslim, wait_until

READY = {"study": {"contact": "study@example.org"}, "server": {"behind_proxy": True}}


@pytest.fixture
def trust(tmp_path, monkeypatch):
    """Trust the certificate that nginx will get."""
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", certificate := str(tmp_path / "nginx/fullchain.pem"))
    return {"verify": certificate}


@pytest.fixture
def dead_port():
    """A port that is ours, and that nothing listens on."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def links(reply):
    found = re.findall(r'(?:href|src|action|data-live)="([^"#]+)"', reply.text)
    return {urljoin(reply.url, link.replace("&amp;", "&")) for link in found}


def take_part(browser, address):
    """Return every page on the way."""
    pages = [page := browser.get(address)]
    pages.append(page := browser.post(page.url, hidden_fields(page.text) | {"consent": "yes"}))
    for _ in range(20):
        pages.append(
            page := browser.post(page.url, hidden_fields(page.text) | {"rating": "4", "known": "1", "verdict": "good"})
        )
    assert "data-completed" in page.text
    return pages


def login_cookie(admin):
    (cookie,) = (each for each in admin.cookies if re.fullmatch("study-[0-9a-f]{8}", each.name))
    return cookie


def exported_ratings(admin, home, trust):
    with zipfile.ZipFile(io.BytesIO(admin.get(f"{home}/admin/export.zip", **trust).content)) as export:
        return read_csv(export.read("ratings.csv"))


def test_the_whole_study_works_under_a_prefix(database, set_up, serve, folder, tmp_path, trust):
    set_up(**READY)
    server = serve("--config", DEPLOY / "gunicorn.conf.py")
    with Nginx(tmp_path / "nginx", server.port) as nginx, requests.Session() as browser:
        home = f"{nginx.address}/study"
        assert f"participants: {home}/" in gslim("check", folder, "--url", f"{home}/admin/")
        pages = take_part(browser, home)
        assert pages[-1].url.startswith(f"{home}/s/")
        assert [(cookie.secure, cookie.path) for cookie in browser.cookies] == [(True, "/study/")]
        assert "Welcome back" in browser.get(home).text

        with log_in(home, **trust) as admin:
            assert all(cookie.secure and cookie.path.startswith("/study/") for cookie in admin.cookies)
            assert login_cookie(admin).path == "/study/admin"
            paths = "/admin", "/admin/participants", "/admin/items", "/admin/log", "/admin/mistyped"
            seen = set().union(*map(links, pages + [admin.get(home + path, **trust) for path in paths]))
            ours = {link for link in seen if link.startswith(nginx.address) and "report.html" not in link}
            assert sum("/posters/" in link for link in ours) >= 10
            for link in ours:
                assert link.startswith(f"{home}/")
                assert admin.get(link, **trust).status_code in (200, 405), link  # 405: a form's address
            assert len(exported_ratings(admin, home, trust)) == 10
            large = {"files": {"file": "x" * 100_000}, "allow_redirects": False}
            assert requests.post(f"{home}/admin/reconcile", **large).status_code != 413
            assert requests.post(pages[-1].url, **large).status_code == 413

        plain = requests.get(f"http://127.0.0.1:{nginx.plain_port}/study/?id=7", allow_redirects=False)
        assert plain.headers["Location"] == "https://127.0.0.1/study/?id=7"
        server.kill()
        away = requests.post(pages[-1].url, {"step": "0"})
        assert (away.status_code, away.headers["Content-Type"]) == (503, "text/html")
        assert "<p data-cause>" in away.text
    assert (nginx.folder / "access.log").read_text() == (nginx.folder / "error.log").read_text() == ""


def test_check_names_what_is_wrong_with_a_deployment(
    set_up, open_study, serve, folder, tmp_path, monkeypatch, dead_port
):
    set_up(study=READY["study"])
    server = serve()
    with Nginx(tmp_path / "nginx", server.port) as nginx:

        def problems(url, study=folder):
            return gslim("check", study, "--url", url, status=1)

        assert "no certificate that can be trusted" in problems(f"{nginx.address}/study")
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(nginx.certificate))
        assert "behind_proxy = true" in problems(f"{nginx.address}/study")
        assert "No study answers" in problems(f"{nginx.address}/other")
        assert "does not answer" in problems(f"127.0.0.1:{dead_port}")
        gslim("init", tmp_path / "other", "--from", folder)
        assert "serves another study" in problems(f"{nginx.address}/study", tmp_path / "other")
        open_study(study=READY["study"] | {"title": "Edited"})
        output = problems(server.address)
        assert "does not use HTTPS" in output
        assert "runs other settings" in output


@contextmanager
def service(name, studies, sockets):
    """Run the template unit's command, as systemd would for this name."""
    line = re.search(r"^ExecStart=\S+ (.*)", (DEPLOY / "gslim-study@.service").read_text(), re.MULTILINE)[1]
    places = {"%i": name, "/var/lib/gslim": studies, "/run/gslim-study": sockets, "/opt/gslim-study/deploy": DEPLOY}
    for there, here in places.items():
        line = line.replace(there, str(here))
    (sockets / name).mkdir(exist_ok=True)
    command = [sys.executable, "-m", "study_app", *shlex.split(line), "--workers=1"]
    with subprocess.Popen(command, start_new_session=True) as process:
        try:
            yield
        finally:
            os.killpg(process.pid, signal.SIGKILL)


def test_two_studies_behind_one_nginx_share_nothing(open_study, folder, tmp_path, trust, monkeypatch, dead_port):
    open_study(**READY)
    monkeypatch.setenv("GSLIM_ADMIN_PASSWORD", PASSWORD)
    with ExitStack() as stack:
        sockets = Path(stack.enter_context(tempfile.TemporaryDirectory()))  # a socket's path must be short
        for name in ("pilot", "pilot-2"):
            gslim("init", tmp_path / name, "--from", folder)
            stack.enter_context(service(name, tmp_path, sockets))
        nginx = stack.enter_context(Nginx(tmp_path / "nginx", dead_port, sockets))
        first, second = f"{nginx.address}/pilot", f"{nginx.address}/pilot-2"
        wait_until(lambda: answers(f"{first}/healthz") and answers(f"{second}/healthz"))
        assert "Ready to launch" in gslim("check", tmp_path / "pilot-2", "--url", second)

        browser = stack.enter_context(requests.Session())
        link = take_part(browser, f"{first}?a=b")[-1].url
        assert 'name="consent"' in (page := browser.get(second)).text
        assert not any("Cookie" in reply.request.headers for reply in (page, *page.history))
        assert browser.get(link.replace(first, second)).status_code == 404
        form = hidden_fields(requests.get(first).text) | {"consent": "yes"}
        assert requests.post(f"{second}/", form).status_code == 400

        admins = {home: stack.enter_context(log_in(home, **trust)) for home in (first, second)}
        assert [len(exported_ratings(admin, home, trust)) for home, admin in admins.items()] == [10, 0]
        own, other = map(login_cookie, admins.values())
        assert "/pilot-2/admin/login" in admins[first].get(f"{second}/admin/", **trust).url
        assert "/pilot-2/admin/login" in requests.get(f"{second}/admin/", cookies={other.name: own.value}).url
        assert requests.get(f"{second}/admin/", cookies={other.name: other.value}).url == f"{second}/admin/"
