"""People who use the pages, as a browser without scripts would."""

import csv
import html
import io
import re
import zipfile

from study_app.simulation import hidden_fields

PASSWORD = "a password for tests"


def attribute(page, name):
    found = re.search(rf'{name}="([^"]*)"', page)
    return html.unescape(found[1]) if found else None


def read_csv(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


class Person:
    """A participant. They keep no cookies."""

    def __init__(self, app, link="/"):
        self.client = app.test_client(use_cookies=False)
        self.reply = self.client.get(link, buffered=True)

    @property
    def page(self):
        return self.reply.text

    @property
    def item(self):
        return attribute(self.page, "data-item-id")

    @property
    def finished(self):
        return "data-completed" in self.page

    def consent(self):
        self.reply = self.client.post("/", data=hidden_fields(self.page) | {"consent": "yes"}, follow_redirects=True)
        self.link = self.reply.request.path
        return self

    def send(self, **fields):
        self.reply = self.client.post(self.link, data=hidden_fields(self.page) | fields, follow_redirects=True)
        return self

    def answer(self, pages=1, **fields):
        for _ in range(pages):
            self.send(**{"rating": "4", "known": "1", "verdict": "good", "answer": "1"} | fields)
            assert self.reply.status_code == 200
        return self

    def finish(self, **fields):
        while not self.finished:
            self.answer(**fields)
        return self

    def reload(self):
        self.reply = self.client.get(self.link)
        return self

    def withdraw(self):
        self.reply = self.client.post(f"{self.link}/withdraw", follow_redirects=True)
        return self


class Staff:
    """An admin or a researcher."""

    def __init__(self, app):
        self.client = app.test_client()

    def log_in(self, name="admin", password=PASSWORD):
        self.reply = self.post("/admin/login", form="/admin/login", username=name, password=password)
        return self

    def get(self, path):
        return self.client.get(path, buffered=True)

    def post(self, path, form="/admin/log", **fields):
        token = hidden_fields(self.get(form).text)["csrf_token"]
        return self.client.post(path, data=fields | {"csrf_token": token})

    def files(self, query=""):
        with zipfile.ZipFile(io.BytesIO(self.get(f"/admin/export.zip{query}").data)) as archive:
            return {name: archive.read(name) for name in archive.namelist()}

    def table(self, name, query=""):
        return read_csv(self.files(query)[f"{name}.csv"])

    def figures(self, query=""):
        """The dashboard's headline counts and table cells."""
        return dict(re.findall(r'data-(?:count|cell)="([^"]*)">([^<]*)<', self.get(f"/admin/{query}").text))
