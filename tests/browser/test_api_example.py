"""The example page of `gslim api`, on a site of its own, and the contact sheet's search."""

import re

import pytest
from flask import Flask
from playwright.sync_api import expect

from study_app.api import create_api
from study_app.api.app import EXAMPLE
from tests.protocol.designs import ARMS
from trainer.onboarding import Onboarding


@pytest.mark.parametrize("format", ARMS)
def test_a_page_on_another_site_onboards_through_the_api(new_page, serve, data, format):
    onboarding = Onboarding.fit(data / "ratings", **ARMS[format] | {"questions": 1})
    site = Flask("site")
    site.add_url_rule("/", "page", lambda: EXAMPLE.read_text("utf-8").replace('API = "."', f'API = "{api}"'))
    api = serve(create_api(onboarding, [address := serve(site)]))
    (page := new_page(360, 700)).goto(address)
    if format == "search":
        page.get_by_label("Title").fill(onboarding.items["7"].title[:6])
    liked = page.locator(".item").first.evaluate("item => item.value")
    with page.expect_request(re.compile("/recommend")) as sent:
        page.locator("button.item" if format != "rating" else "button:has-text('5')").first.click()
        if format in ("grid", "search"):
            page.get_by_role("button", name="Next").click()
    (answered,) = sent.value.post_data_json["answers"]
    assert answered["answer"] == {"rating": 5, "pair": liked}.get(format, [liked])
    expected = onboarding.recommend([answered], n=5, seed=sent.value.post_data_json["seed"])
    expect(page.locator("figure")).to_have_text([onboarding.items[item].title for item in expected])


def test_the_contact_sheet_can_be_searched(new_page, prepared):
    (page := new_page()).goto((prepared / "contact-sheet.html").as_uri())
    cards = page.locator("#all li:not([hidden])")
    expect(cards).to_have_count(90)
    title = cards.last.locator("h3").text_content().split()[1]
    page.get_by_label("Search").fill(f"amelie {title.upper()}")
    expect(cards).to_have_count(1)
    expect(cards.locator("img")).to_be_visible()
