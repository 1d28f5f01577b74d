"""axe-core on every kind of page, light and dark."""

import pytest
from axe_playwright_python.sync_playwright import Axe

from study_app.simulation import simulate
from tests.browser.actions import answer, consent, log_in
from tests.support.actors import Person, Staff

WCAG_22_AA = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"], "resultTypes": ["violations"]}
EVERYTHING = {
    "study": {"contact": "The study team, team@university.example"},
    "protocol": {"attention_checks": 1, "survey_preset": True},
    "texts": {"instructions": "## Read this\nBe [honest](https://university.example).", "debriefing": "Two groups."},
    "recruitment": {"platform": "generic", "completion_url": "https://panel.example/", "idle_minutes": 1e-9},
}


def check(page):
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        violations = Axe().run(page, options=WCAG_22_AA).response["violations"]
        assert [(each["id"], each["nodes"][0]["html"]) for each in violations] == [], f"{page.url}, {scheme}"
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url


@pytest.fixture(params=[320, 1280])
def page(request, new_page):
    return new_page(request.param)


def test_participants_pages(launch, serve, page):
    address = serve(app := launch(**EVERYTHING))
    for path in ("/?id=[id]", "/?id=a1", "/declined", "/s/unknown"):
        page.goto(address + path)
        check(page)
    consent(page, f"{address}/?id=a1")
    for step in range(27):
        if step in (0, 1, 2, 12, 13, 23, 26):  # instructions, choice, question, check, feedback, Likert, text
            check(page)
        if step == 13:
            page.get_by_role("radio", name="Yes").check()
            page.locator("form").evaluate("form => form.noValidate = true")
            page.get_by_role("button").click()
            page.get_by_text("Please answer both questions").wait_for()
            check(page)
        answer(page)
    check(page)
    for name, heading in (("Withdraw from the study", "Withdraw"), ("Erase my answers", "erased")):
        page.get_by_text(name).click()
        page.get_by_role("heading", name=heading).wait_for()
        page.wait_for_load_state()
        check(page)
    Staff(app).log_in().post("/admin/state", state="closed")
    page.goto(f"{address}/?id=a2")
    check(page)


def test_admin_pages(launch, serve, page):
    address = serve(app := launch(**EVERYTHING))
    page.goto(f"{address}/admin/login")
    check(page)
    log_in(page, address)
    check(page)
    simulate(app, 12, seed=0)
    Person(app, "/?id=a1").consent().answer(4)
    Person(app, "/?id=a2").consent().finish()
    code = next(row["participant_id"] for row in Staff(app).log_in().table("participants") if row["finished_at"])
    for path in (
        "",
        "?view=simulated",
        "participants",
        f"participants/{code}",
        "items",
        "items?part=recommendations",
        "log",
    ):
        page.goto(f"{address}/admin/{path}")
        check(page)
