from playwright.sync_api import expect

from tests.browser.actions import log_in
from tests.support.actors import PASSWORD, Person, Staff


def test_the_dashboard_follows_the_study_and_asks_before_closing_it(app, serve, new_page):
    log_in(page := new_page(), serve(app))
    Person(app).consent().finish()
    expect(page.locator('[data-count="completed"]')).to_have_text("1", timeout=60_000)

    with page.expect_event("dialog"):
        page.once("dialog", lambda dialog: dialog.dismiss())
        page.get_by_role("button", name="Close").click()
    assert 'name="consent"' in Person(app).page
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Close").click()
    page.wait_for_selector(".tag.closed")
    assert "has closed" in Person(app).page


def test_a_double_click_on_pause_pauses_and_reopening_asks(app, serve, new_page):
    log_in(page := new_page(), serve(app))
    box = page.get_by_role("button", name="Pause").bounding_box()
    across, down = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    questions = []
    page.on("dialog", lambda dialog: (questions.append(dialog.message), dialog.dismiss()))
    page.mouse.click(across, down)
    page.wait_for_selector(".tag.paused")
    page.reload()  # without the message, which moves the buttons down
    page.mouse.click(across, down)
    assert questions == []

    page.get_by_role("button", name="Reopen").click()
    assert questions == ["Let new people in again?"]
    page.reload()
    expect(page.locator("[data-state]")).to_have_text("Paused")


def test_a_server_that_hangs_is_reported(app, serve, new_page):
    page = new_page()
    page.clock.install()
    log_in(page, serve(app))
    page.route("**/admin/live", lambda route: None)  # never answered
    with page.expect_request("**/admin/live"):
        page.clock.run_for(3000)
    page.clock.run_for(10_000)
    expect(page.get_by_role("alert")).to_contain_text("may be out of date", timeout=60_000)


def test_a_refresh_shows_a_colleagues_reveal_and_keeps_scrolling_and_focus(launch, serve, new_page):
    app = launch(dashboard={"hide_outcomes": True})
    Person(app).consent().finish()
    log_in(page := new_page(width=360), serve(app))
    table = page.get_by_role("region", name="Participants per arm")
    table.focus()
    table.evaluate("element => element.scrollLeft = 80")

    Person(app).consent().finish()
    Staff(app).log_in().post("/admin/reveal")
    expect(page.get_by_role("link", name="Report (HTML)")).to_be_visible(timeout=60_000)
    expect(page.locator('[data-count="completed"]')).to_have_text("2")
    expect(table).to_be_focused()
    assert table.evaluate("element => element.scrollLeft") == 80


def test_a_second_login_leaves_the_first_tab_working(app, serve, new_page):
    log_in(page := new_page(), address := serve(app))
    other = page.context.new_page()
    other.goto(f"{address}/admin/login")
    other.get_by_label("Name").fill("admin")
    for password in ("wrong", PASSWORD):  # the name stays
        other.get_by_label("Password").fill(password)
        other.get_by_role("button", name="Log in").click()
    other.wait_for_selector("[data-live]")
    page.get_by_role("button", name="Pause").click()
    page.wait_for_selector(".tag.paused")


def test_an_action_after_the_login_ended_is_reported_where_the_admin_was(app, serve, new_page):
    Person(app).consent().finish()
    colleague = Staff(app).log_in()
    log_in(page := new_page(), address := serve(app))
    page.goto(here := f"{address}/admin/participants/{colleague.table('participants')[0]['participant_id']}")
    colleague.post("/admin/logout")  # of the same account

    page.get_by_label("Reason").first.fill("Too fast")
    page.get_by_role("button", name="Exclude this participant").click()
    page.get_by_label("Name").fill("admin")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Log in").click()
    expect(page.get_by_role("status")).to_contain_text("nothing was changed")
    assert page.url == here


def test_the_log_fits_a_phone(launch, serve, new_page):
    app = launch(study={"items": "documentary series"})
    Staff(app).log_in().files()
    log_in(page := new_page(width=320), serve(app))
    expect(page.get_by_role("link", name="Log", exact=True)).to_be_in_viewport(ratio=1)
    page.get_by_role("link", name="Log", exact=True).click()
    expect(page.get_by_text("export.zip")).to_be_in_viewport(ratio=1)
