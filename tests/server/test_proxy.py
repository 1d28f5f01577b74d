"""The whole study behind nginx, with deploy/'s files: TLS and a sub-path."""

import io
import re
import zipfile
from random import Random
from urllib.parse import urljoin

import requests

from study_app.simulation import fill_in, hidden_fields
from tests.support.actors import read_csv
from tests.support.crowd import log_in
from tests.support.programs import DEPLOY, Nginx


def links(reply):
    found = re.findall(r'(?:href|src|action|data-live)="([^"#]+)"', reply.text)
    return {urljoin(reply.url, link.replace("&amp;", "&")) for link in found}


def test_the_whole_study_works_under_a_prefix(database, set_up, serve, tmp_path):
    set_up(server={"behind_proxy": True})
    server = serve("--config", DEPLOY / "gunicorn.conf.py")
    with Nginx(tmp_path / "nginx", server.port) as nginx:
        home, trust = f"{nginx.address}/study", {"verify": str(nginx.certificate)}
        with log_in(home, **trust) as admin:
            (cookie,) = admin.cookies
            assert (cookie.secure, cookie.path) == (True, "/study/admin")

            page = requests.get(home, **trust)
            seen = links(page)
            page = requests.post(page.url, hidden_fields(page.text) | {"consent": "yes"}, **trust)
            assert page.url.startswith(f"{home}/s/")
            for _ in range(20):
                seen |= links(page)
                page = requests.post(page.url, fill_in(page.text, {}, Random(0)), **trust)
            assert "data-completed" in page.text

            for path in ("/admin", "/admin/participants", "/admin/items", "/admin/log"):
                seen |= links(admin.get(home + path, **trust))
            ours = {link for link in seen if link.startswith(nginx.address) and "report.html" not in link}
            assert sum("/posters/" in link for link in ours) >= 10
            for link in ours:
                assert link.startswith(f"{home}/")
                assert admin.get(link, **trust).status_code in (200, 405), link  # 405: a form's address
            with zipfile.ZipFile(io.BytesIO(admin.get(f"{home}/admin/export.zip", **trust).content)) as export:
                assert len(read_csv(export.read("ratings.csv"))) == 10

        plain = requests.get(f"http://127.0.0.1:{nginx.plain_port}/study/?id=7", allow_redirects=False)
        assert plain.headers["Location"] == "https://127.0.0.1/study/?id=7"
        server.kill()
        away = requests.post(page.url, {"step": "0"}, **trust)
        assert (away.status_code, away.headers["Content-Type"]) == (503, "text/html")
        assert "try again" in away.text
    assert "127.0.0.1" not in "".join(log.read_text() for log in nginx.folder.glob("*.log"))
