"""Back, a closed tab and a shared computer, in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.browser.actions import answer, consent, wait_for_step
from tests.support.actors import Staff
from tests.web.visitors import GENERIC, statuses, with_target


def back_to_the_first_page(page):
    while "/s/" in page.url:
        page.go_back()


def test_back_and_a_closed_tab_lead_to_the_same_record_even_when_the_study_is_full(launch, serve, new_page):
    app = launch(arms=with_target(1))
    address, page = serve(app), new_page(360, 640)
    consent(new_page(), address)
    consent(page, address)
    answer(page)
    link = page.url

    page.go_back()
    assert page.url == link
    tab = page.context.new_page()
    page.close()
    tab.goto(address)
    expect(tab.get_by_role("heading", level=1)).to_have_text("Welcome back")
    expect(tab.get_by_role("checkbox")).to_have_count(0)
    tab.get_by_role("button", name="Continue").click()
    wait_for_step(tab, 1)
    assert tab.url == link
    assert statuses(Staff(app).log_in()) == ["in_progress"] * 2


@pytest.mark.parametrize("scripts", [True, False])
def test_going_all_the_way_back_keeps_the_right_to_erase(launch, serve, new_page, scripts):
    app = launch(recruitment=GENERIC)
    page = new_page(360, 640, java_script_enabled=scripts)
    consent(page, f"{serve(app)}/?id=anna17")
    answer(page)
    back_to_the_first_page(page)
    page.get_by_role("button", name="Continue").click()
    page.get_by_role("link", name="Withdraw").click()
    page.get_by_role("button", name="Erase my answers").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Your answers are erased")
    assert statuses(Staff(app).log_in()) == ["withdrawn"]


def test_the_next_person_at_a_shared_computer_starts_once(app, admin, serve, new_page):
    address, page = serve(app), new_page()
    consent(page, address)
    page.goto(address)
    page.get_by_role("link", name="I am someone else").click()
    expect(page.get_by_role("checkbox")).not_to_be_checked()
    page.get_by_role("checkbox").check()
    page.get_by_role("button", name="Start").click()
    wait_for_step(page, 0)
    back_to_the_first_page(page)
    expect(page.get_by_role("heading", level=1)).to_have_text("Welcome back")
    assert statuses(admin) == ["in_progress"] * 2
