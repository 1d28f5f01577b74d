"""A participant's path with Back, a reload and a cut reply, in Firefox and in WebKit, the engine of every iPhone."""

import os
import socket
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from werkzeug.serving import make_server
from werkzeug.wrappers import Response

from tests.support.programs import require, wait_until


@contextmanager
def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = str(require("firefox", "firefox-esr"))
    options.add_argument("-headless")
    options.set_preference("network.dns.disabled", True)  # the study is on loopback, and nothing else is to be asked
    with webdriver.Firefox(options, webdriver.FirefoxService(str(require("geckodriver")))) as browser:
        yield browser


@contextmanager
def webkit():
    driver = require("WebKitWebDriver")
    options = webdriver.WebKitGTKOptions()
    options.binary_location = str(require("MiniBrowser", also_in=Path("/usr/lib").glob("*/webkit2gtk-4.*")))
    options.add_argument("--automation")
    with subprocess.Popen([require("Xvfb"), "-displayfd", "1"], stdout=subprocess.PIPE, text=True) as screen:
        try:
            environment = os.environ | {"DISPLAY": f":{screen.stdout.readline().strip()}"}
            service = webdriver.WebKitGTKService(str(driver), env=environment)
            with webdriver.WebKitGTK(options, service) as browser:
                yield browser
        finally:
            screen.terminate()


class Connection:
    """Stands between browser and app. While `cutting`, a POST is carried out and its reply breaks off."""

    def __init__(self, app):
        self.app, self.cutting = app, False

    def __call__(self, environ, start_response):
        reply = Response.from_app(self.app, environ, buffered=True)
        if self.cutting and environ["REQUEST_METHOD"] == "POST":
            environ["werkzeug.socket"].sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 5000\r\n\r\n<!doctype html>")
            environ["werkzeug.socket"].shutdown(socket.SHUT_RDWR)
        return reply(environ, start_response)


@contextmanager
def serving(app):
    server = make_server("127.0.0.1", 0, app, threaded=True)
    threading.Thread(target=server.serve_forever).start()
    try:
        yield f"http://127.0.0.1:{server.port}"
    finally:
        server.shutdown()


class Participant:
    def __init__(self, browser):
        self.browser = browser

    def read(self, selector, what="textContent"):
        return self.browser.execute_script(
            "return document.querySelector(arguments[0])?.[arguments[1]]", selector, what
        )

    def tap(self, selector):
        # A new page ignores taps for a moment, so that the second half of a double tap does nothing.
        self.browser.execute_script("document.getAnimations().forEach(each => each.finish())")
        self.browser.find_element(By.CSS_SELECTOR, selector).click()

    def send(self, **answers):
        for name, value in answers.items():
            self.tap(f'label:has([name="{name}"][value="{value}"])')
        self.tap("button.primary")

    def wait_for_step(self, number):
        wait_until(lambda: self.read("[name=step]", "value") == str(number), seconds=30)

    def wait_for(self, selector):
        wait_until(lambda: self.read(selector), seconds=30)


@pytest.mark.filterwarnings("ignore:setting remote_server_addr")  # Selenium warns of its own WebKit driver
@pytest.mark.parametrize("start_browser", [firefox, webkit])
def test_back_a_reload_and_a_cut_reply_leave_one_whole_record(start_browser, app, admin):
    connection = Connection(app)
    with serving(connection) as address, start_browser() as browser:
        person = Participant(browser)
        browser.get(address)
        person.send(consent="yes")
        person.wait_for_step(0)
        link = browser.current_url
        for step in range(2):
            person.send(rating=step + 1)
            person.wait_for_step(step + 1)
        title = person.read("h1")

        browser.back()
        person.wait_for(".note")
        assert (browser.current_url, person.read("h1")) == (link, title)
        browser.refresh()
        person.wait_for_step(2)
        assert person.read("h1") == title

        connection.cutting = True
        person.send(rating=3)
        person.wait_for(".problem")
        assert "No reply came" in person.read(".problem")
        connection.cutting = False
        person.send(rating=5)
        person.wait_for_step(3)
        assert "stands" in person.read(".note")

        browser.get(address)  # as after closing the tab
        assert "Welcome back" in person.read("h1")
        person.tap(".primary")
        for step in range(3, 20):
            person.wait_for_step(step)
            person.send(**{"rating": 4} if step < 10 else {"known": 1, "verdict": "good"})
        person.wait_for("[data-completed]")

    assert [row["status"] for row in admin.table("participants")] == ["completed"]
    assert [row["rating"] for row in admin.table("ratings")] == list("1234444444")
