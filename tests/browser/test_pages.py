import pytest
from playwright.sync_api import expect

from tests.browser.actions import answer, consent, wait_for_step


def fits_the_width(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize("scripts", [True, False])
def test_the_keyboard_alone_completes_the_study_at_320_pixels_without_cookies(app, admin, serve, new_page, scripts):
    page = new_page(320, 568, java_script_enabled=scripts)
    page.goto(serve(app))
    for key in ("Tab", "Space", "Enter"):
        page.keyboard.press(key)
    for step in range(20):
        wait_for_step(page, step)
        page.wait_for_load_state()
        assert not page.context.cookies()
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


def test_a_slow_double_click_skips_no_optional_question(launch, serve, new_page):
    questions = [{"id": name, "kind": "likert", "text": "Fine?"} for name in ("first", "second")]
    page = new_page()
    page.add_init_script("performance.now = () => window.now ?? 0")
    consent(page, serve(launch(before=questions)))
    answer(page)
    page.get_by_role("button").click()
    assert (page.input_value("[name=step]"), page.locator("[aria-busy]").count()) == ("1", 0)
    page.evaluate("window.now = 1000")
    page.get_by_role("button").click()
    wait_for_step(page, 2)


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


def test_a_lost_connection_keeps_the_answer_and_a_double_click_sends_it_once(app, admin, serve, new_page):
    consent(page := new_page(), serve(app))
    page.get_by_role("radio", name="4 Good").check()
    page.context.set_offline(True)
    page.get_by_role("button").click()
    expect(page.get_by_role("alert")).to_contain_text("has not been stored yet")
    page.context.set_offline(False)
    page.get_by_role("button").dblclick()
    wait_for_step(page, 1)
    assert [row["rating"] for row in admin.table("ratings")] == ["4"]


def test_going_back_to_the_first_page_lets_the_next_person_begin(app, admin, serve, new_page):
    consent(page := new_page(), serve(app))
    answer(page)
    page.go_back()
    expect(page.get_by_role("checkbox")).not_to_be_checked()
    page.get_by_role("checkbox").check()
    page.get_by_role("button", name="Start").click()
    wait_for_step(page, 0)
    assert len(admin.table("participants")) == 2
