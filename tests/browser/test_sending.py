"""Sending an answer from a phone: slow or cut replies, double taps, Back and reloads."""

import pytest
from playwright.sync_api import expect
from sqlalchemy import event

from tests.browser.actions import answer, consent, settle, wait_for_step
from tests.support.actors import Person, Staff

OPTIONAL = [{"id": name, "kind": "likert", "text": "Fine?"} for name in ("first", "second")]
NOTE = [{"id": "note", "kind": "text", "text": "Notes?"}]


def cut_the_next_reply(page):
    def cut(route):
        route.fetch()
        route.abort()

    page.route("**/s/*", cut, times=1)


def problem(page):
    return page.locator("form").get_by_role("alert")


def test_after_a_cut_reply_the_page_claims_nothing_and_then_says_which_answer_stands(app, admin, serve, new_page):
    consent(page := new_page(), serve(app))
    cut_the_next_reply(page)
    page.get_by_role("radio", name="4 Good").check()
    page.get_by_role("button").click()
    expect(problem(page)).to_have_text("No reply came. Check your connection, then press again.")

    page.get_by_role("radio", name="2 Bad").check()
    page.get_by_role("button").click()
    wait_for_step(page, 1)
    expect(page.get_by_text("The earlier answer stands")).to_be_in_viewport()
    assert [row["rating"] for row in admin.table("ratings")] == ["4"]
    answer(page)
    expect(page.get_by_text("The earlier answer stands")).to_have_count(0)


def test_a_lost_connection_keeps_the_answer_and_a_double_click_sends_it_once(app, admin, serve, new_page):
    consent(page := new_page(), serve(app))
    page.get_by_role("radio", name="4 Good").check()
    page.context.set_offline(True)
    page.get_by_role("button").click()
    expect(problem(page)).to_contain_text("Check your connection")
    page.context.set_offline(False)
    page.get_by_role("button").dblclick()
    wait_for_step(page, 1)
    assert [row["rating"] for row in admin.table("ratings")] == ["4"]


def test_a_slow_save_shows_and_locks_the_choices(app, admin, serve, new_page):
    consent(page := new_page(360, 640), serve(app))
    held = []
    page.route("**/s/*", lambda route: held.append(route), times=1)
    page.get_by_role("radio", name="4 Good").check()
    page.get_by_role("button").click()

    expect(page.get_by_role("button")).to_have_text("Saving…")
    expect(page.get_by_role("radio", name="2 Bad")).to_be_disabled()
    page.keyboard.press("2")
    expect(page.get_by_role("radio", name="4 Good")).to_be_checked()
    held[0].continue_()
    wait_for_step(page, 1)
    assert [row["rating"] for row in admin.table("ratings")] == ["4"]


def test_a_fault_of_the_server_is_not_blamed_on_the_connection(app, study, serve, new_page):
    def fail(connection):
        raise OSError(28, "No space left on device")

    consent(page := new_page(), serve(app))
    page.get_by_role("radio", name="4 Good").check()
    event.listen(study.database.engine, "commit", fail, once=True)
    with page.expect_response(lambda reply: reply.status == 503):
        page.get_by_role("button").click()
    expect(problem(page)).to_contain_text("server cannot store anything")
    expect(problem(page)).not_to_contain_text("Check your connection")
    page.get_by_role("button", name="Next").click()
    wait_for_step(page, 1)


@pytest.mark.parametrize("scripts", [True, False])
def test_a_tap_aimed_at_one_page_never_acts_on_the_next(launch, serve, new_page, scripts):
    """The page's own clock is stopped at 700 ms, the slowest double tap, so that no load on the machine matters."""
    app = launch(texts={"instructions": "Read this."}, before=OPTIONAL[:1])
    page = new_page(360, 640, has_touch=True, java_script_enabled=scripts)
    page.context.new_cdp_session(page).send("Animation.setPlaybackRate", {"playbackRate": 0})

    def tap_everything():
        page.wait_for_load_state()
        page.evaluate("document.getAnimations().forEach(animation => animation.currentTime = 700)")
        address, text = page.url, page.inner_text("main")
        for target in page.locator("input:not([type=hidden]), button, a").all():
            target.scroll_into_view_if_needed()
            box = target.bounding_box()
            page.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        assert (page.url, page.inner_text("main"), page.locator(":checked").count()) == (address, text, 0)
        settle(page)

    page.goto(address := serve(app))
    settle(page)
    page.get_by_role("checkbox").tap()
    for step in range(3):  # the instructions, an optional question and a film
        page.locator("button.primary").tap()
        page.wait_for_selector(f'[name="step"][value="{step}"]', state="attached")
        tap_everything()

    page.goto(address + Person(app).consent().answer(21).link)
    settle(page)
    for name in ("Yes", "Bad"):
        page.get_by_role("radio", name=name).tap()
    page.get_by_role("button", name="Finish").tap()
    page.wait_for_selector("[data-completed]")
    tap_everything()


def test_an_optional_question_can_be_skipped_after_a_tap(launch, serve, new_page):
    consent(page := new_page(java_script_enabled=False), serve(app := launch(before=OPTIONAL)))
    for name in ("Strongly agree", "Skip this question"):
        page.get_by_role("radio", name=name).check()
    page.get_by_role("button").click()
    wait_for_step(page, 1)
    assert [(row["answer"], row["value"]) for row in Staff(app).log_in().table("survey")] == [("", "")]


def test_typed_text_survives_a_reload_and_stays_with_its_question(launch, serve, new_page):
    consent(page := new_page(), serve(launch(before=[*NOTE, NOTE[0] | {"id": "more"}])))
    page.get_by_role("textbox").fill("Half a thought")
    page.reload()
    expect(page.get_by_role("textbox")).to_have_value("Half a thought")
    page.get_by_role("button").click()
    wait_for_step(page, 1)
    page.go_back()
    page.reload()
    expect(page.get_by_role("textbox")).to_have_value("")
    assert page.evaluate("[history.state, localStorage.length, sessionStorage.length]") == [None, 0, 0]


@pytest.mark.parametrize("scripts", [True, False])
def test_back_stays_in_the_study(app, admin, serve, new_page, scripts):
    consent(page := new_page(360, 500, java_script_enabled=scripts), serve(app))
    link = page.url
    for _ in range(3):
        page.evaluate("scrollTo(0, 200)")
        answer(page)
    page.go_back()
    wait_for_step(page, 3)
    assert page.url == link
    if scripts:
        expect(page.get_by_text("Earlier answers cannot be changed")).to_be_in_viewport()
    answer(page)
    assert [row["steps_done"] for row in admin.table("participants")] == ["4"]
