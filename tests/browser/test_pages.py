import pytest
from playwright.sync_api import expect

from tests.browser.actions import answer, consent, wait_for_step
from tests.support.actors import Person


def fits_the_width(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize("scripts", [True, False])
def test_the_keyboard_alone_completes_the_study_at_320_pixels(app, admin, serve, new_page, scripts):
    page = new_page(320, 568, java_script_enabled=scripts)
    page.goto(serve(app))
    for key in ("Tab", "Space", "Enter"):
        page.keyboard.press(key)
    for step in range(20):
        wait_for_step(page, step)
        page.wait_for_load_state()
        assert page.locator(":checked").count() == 0
        assert fits_the_width(page)
        for target in page.locator("[type=radio], form button").evaluate_all(
            "all => all.map(e => e.getBoundingClientRect().toJSON())"
        ):
            assert min(target["width"], target["height"]) >= 44
            assert target["bottom"] <= 568  # in reach without scrolling past the abstract
        for key in ["Tab", "ArrowRight"] * (1 if step < 10 else 2) + ["Tab", "Enter"]:
            page.keyboard.press(key)
    page.wait_for_selector("[data-completed]")
    assert {row["rating"] for row in admin.table("ratings")} == {"2"}
    assert {(row["known"], row["verdict"]) for row in admin.table("feedback")} == {("0", "good")}


def test_keys_select_an_answer_that_can_be_corrected(app, admin, serve, new_page):
    consent(page := new_page(), serve(app))
    for step in range(11):
        for key in ("2", str(step % 6), "Enter") if step < 10 else ("y", "n", "1", "3", "Enter"):
            page.keyboard.press(key)
        wait_for_step(page, step + 1)
    assert "".join(row["rating"] for row in admin.table("ratings")) == "0123450123"
    assert {(row["known"], row["verdict"]) for row in admin.table("feedback")} == {("0", "very_good")}


def test_a_screen_reader_hears_the_question_and_each_new_film(app, serve, new_page):
    consent(page := new_page(), serve(app))
    answer(page)
    expect(page.get_by_role("heading", level=1)).to_be_focused()
    group = page.get_by_role("group", name="How do you rate this film?")
    for name in ("1 Very bad", "5 Very good", "I don't know it"):
        expect(group.get_by_role("radio", name=name)).to_have_count(1)
    assert page.title().startswith("Question 2 of 10")


def test_the_first_pages_are_light_and_ask_no_other_host(app, serve, new_page):
    page, address, replies, complaints = new_page(), serve(app), [], []
    page.on("response", lambda reply: replies.append(reply))
    page.on("console", lambda message: complaints.append(message.text))
    policy = page.goto(address).headers["content-security-policy"]
    assert sum(len(reply.body()) for reply in replies) < 60_000
    assert policy.startswith("default-src 'none'")
    assert "unsafe" not in policy
    consent(page, address)
    answer(page)
    assert all(reply.url.startswith(address) for reply in replies)
    assert complaints == []


def test_a_short_screen_shows_the_title_and_the_start_of_the_abstract(app, serve, new_page):
    address, page = serve(app), new_page(360, 500)
    for pages in (0, 10):  # a question, and a recommendation with its taller panel
        page.goto(address + Person(app).consent().answer(pages).link)
        title, abstract, panel = (page.locator(part).bounding_box() for part in ("h1", "article p", ".answers"))
        assert title["y"] + title["height"] <= abstract["y"] <= panel["y"] - 40
        assert page.get_by_role("link", name="Withdraw").bounding_box()["height"] >= 44


def test_a_poster_that_fails_gives_way_to_a_title_card(app, serve, new_page):
    (page := new_page(360, 640)).route("**/posters/*", lambda route: route.abort())
    consent(page, serve(app))
    for _ in range(2):  # a page that was loaded, and one that the script swapped in
        expect(page.locator("main img")).to_have_count(0)
        card = page.locator(".poster").evaluate("poster => getComputedStyle(poster, '::before').content")
        assert card.strip('"') == page.locator("h1 [translate=no]").inner_text()
        answer(page)
