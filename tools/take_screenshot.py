"""Make the README's picture from the demo: each format on a phone, above the dashboard with simulated participants.

python -m tools.take_screenshot
"""

import io
import os
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import sync_playwright

from tests.browser.actions import consent, log_in
from tests.support.actors import PASSWORD
from tests.support.programs import require, running

PHONE = {"width": 360, "height": 640}
GAP = 16
FORMATS = ("rating", "grid", "pair", "search")
WIDTH = len(FORMATS) * (PHONE["width"] + GAP) - GAP
DASHBOARD = {"width": WIDTH, "height": 348}


def format_of(page):
    fields = {"rating": "rating", "pair": "choice", "search": "q", "grid": "picked"}
    return next(name for name, field in fields.items() if page.locator(f"[name={field}]").count())


def answer_partly(page, format):
    if format == "rating":
        page.get_by_role("radio", name="4 Good").check()
    elif format == "search":
        page.get_by_role("searchbox").fill("matrix")
        page.locator("#results input").first.click()
        page.get_by_role("searchbox").fill("amelei")
        page.locator("#results input").first.wait_for()
    else:
        for tile in (1, 3) if format == "grid" else (1,):
            page.locator(".tile input").nth(tile).check()
    page.evaluate("scrollTo(0, 0); Promise.all([...document.images].map(image => image.decode()))")


def shoot(page):
    return Image.open(io.BytesIO(page.screenshot()))


def main():
    os.environ["GSLIM_ADMIN_PASSWORD"] = PASSWORD
    picture = Image.new("RGBA", (WIDTH, PHONE["height"] + GAP + DASHBOARD["height"]))
    with TemporaryDirectory() as folder, running("demo", folder, "--formats") as address, sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=require("chromium"), args=["--disable-background-networking"])
        missing = set(FORMATS)
        while missing:
            consent(phone := browser.new_page(viewport=PHONE, color_scheme="dark"), address)
            if (format := format_of(phone)) in missing:
                missing.remove(format)
                answer_partly(phone, format)
                picture.paste(shoot(phone), (FORMATS.index(format) * (PHONE["width"] + GAP), 0))

        desktop = browser.new_page(viewport=DASHBOARD)
        desktop.set_default_timeout(120_000)
        log_in(desktop, address)
        desktop.get_by_role("button", name="Simulate participants").click()
        desktop.get_by_text("Simulated results").wait_for()
        desktop.locator("#opening").evaluate("section => scrollTo(0, section.offsetTop - 16)")
        picture.paste(shoot(desktop), (0, PHONE["height"] + GAP))
    picture.save(Path(__file__).parents[1] / "docs/screenshot.png", optimize=True)


if __name__ == "__main__":
    main()
