"""Grids, pairs, search, scales and lists side by side, in a browser."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

from tests.browser.actions import settle, wait_for_step
from tests.browser.test_accessibility import check
from tests.protocol.designs import ARMS, COMPARISON, EFFORT, start
from tests.support.actors import Staff

NUMBER = {"id": "age", "kind": "number", "text": "Your age?", "min": 18, "max": 120}
EVERY_PAGE = {
    "arms": {name: ARMS[name] | {"questions": 1} for name in ("grid", "pair", "search")},
    "protocol": {"recommendations": 2},
    "scales": [EFFORT, EFFORT | {"id": "long", "options": list("1234567"), "required": False}],
    "between": [NUMBER],
    "comparison": COMPARISON,
}


@pytest.fixture
def visit(design, serve, new_page):
    """Open the first page of a study with this one arm. Return the page, and what tells the stored choices."""

    def open_arm(arm, *size, **options):
        app, page = design(arms={arm: ARMS[arm]}), new_page(*size, **options)
        page.goto(serve(app) + start(app, arm).link)
        settle(page)

        def chosen():
            rows = Staff(app).log_in().table("choices", "?view=simulated")
            return [row["answer"] or row["item_id"] for row in rows if row["chosen"] == "1" or row["answer"]]

        return page, app.extensions["site"].study.bundle.items, chosen

    return open_arm


def shown(page, within="main"):
    return page.locator(f"{within} [data-item-id]").evaluate_all("all => all.map(item => item.dataset.itemId)")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


@pytest.mark.parametrize("scripts", [True, False])
def test_a_grid_on_a_small_phone(visit, scripts):
    page, _, chosen = visit("grid", 320, 568, java_script_enabled=scripts, has_touch=True)
    items, button = shown(page), page.locator("button")
    expect(button).to_have_accessible_name("None of these")
    assert button.bounding_box()["y"] > page.locator(".tile").last.bounding_box()["y"]
    for target in page.locator("[type=checkbox], summary").all():
        assert min(target.bounding_box()["width"], target.bounding_box()["height"]) >= 44

    abstract = page.locator(".sheet p").nth(1)
    page.locator("summary").nth(1).tap()
    expect(abstract).to_be_in_viewport()
    page.touchscreen.tap(20, 60)  # beside the sheet: this closes it, and picks nothing
    expect(abstract).to_be_hidden()
    assert page.locator(":checked").count() == 0

    page.get_by_role("checkbox").nth(2).tap()
    page.get_by_role("button", name="Next").tap()
    wait_for_step(page, 1)
    page.get_by_role("button", name="None of these").tap()
    wait_for_step(page, 2)
    assert chosen() == [items[2]]


def test_a_grid_by_keyboard(visit):
    page, catalogue, chosen = visit("grid")
    items = shown(page)
    title = next(item.title for item in catalogue if item.id == items[1])
    group = page.get_by_role("group", name="Which of these films do you like?")
    group.get_by_role("checkbox").first.focus()
    press(page, "Tab", "Enter")
    expect(page.locator(".sheet").first).to_be_visible()
    press(page, "Escape", "Tab", "Space")
    expect(page.locator("details[open]")).to_have_count(0)
    expect(group.get_by_role("checkbox", name=f"{title} 2001", exact=True)).to_be_checked()
    press(page, "Enter")
    wait_for_step(page, 1)
    assert chosen() == [items[1]]


def test_a_pair_stands_side_by_side_and_takes_keys(visit):
    page, _, chosen = visit("pair", 320, 568)
    left, right = (tile.bounding_box() for tile in page.locator(".tile").all())
    assert left["y"] == right["y"] and left["x"] + left["width"] <= right["x"]
    second = shown(page)[1]
    for step, key in enumerate("230", 1):
        press(page, "1", key, "Enter")
        wait_for_step(page, step)
    assert chosen() == [second, "equal", "equal", "neither", "neither"]


def test_a_search_suggests_as_one_types_and_keeps_to_the_limit(visit):
    page, catalogue, chosen = visit("search", 320, 568)
    box = page.get_by_role("searchbox")
    expect(page.locator("button.primary")).to_have_accessible_name("I can't name any")
    box.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Please type a title")

    wanted = catalogue[30:34]
    for item in wanted:
        box.press_sequentially(item.title[:6].lower())
        page.locator(f'#results [data-item-id="{item.id}"] input').click()
    expect(page.get_by_role("alert")).to_contain_text("Please remove one first")
    assert shown(page, "#picks") == [item.id for item in wanted[:3]]
    page.locator("#picks input").first.uncheck()
    page.locator(f'#results [data-item-id="{wanted[3].id}"] input').click()
    page.get_by_role("button", name="Next").click()
    wait_for_step(page, 1)
    assert chosen() == [item.id for item in wanted[1:]]


def test_a_search_without_scripts(visit):
    page, catalogue, chosen = visit("search", 320, 568, java_script_enabled=False)
    for item in catalogue[30:32]:
        page.get_by_role("searchbox").fill(item.title[:8])
        with page.expect_navigation():
            press(page, "Enter")
        settle(page)
        page.locator("#results").get_by_role("checkbox", name=item.title).check()
    page.get_by_role("button", name="Next").click()
    wait_for_step(page, 1)
    assert sorted(chosen()) == sorted(item.id for item in catalogue[30:32])


def test_these_pages_are_accessible_on_a_phone_and_a_desktop(design, serve, new_page):
    app, page = design(**EVERY_PAGE), new_page()
    address = serve(app)

    def look(person=None):
        if person:
            page.goto(address + person.link)
            settle(page)
        for width in (320, 1280):
            page.set_viewport_size({"width": width, "height": 800})
            check(page)

    look(start(app, "pair"))
    look(start(app, "search"))
    page.get_by_role("searchbox").fill("amelie")
    page.locator("#results input").first.click()
    page.get_by_role("searchbox").fill("amelie")
    page.locator("#results input").first.wait_for()
    look()
    look(person := start(app, "grid"))
    page.locator("summary").first.click()
    look()
    points = {"answer_1": "1", "answer_2": "2", "answer_3": "3", "answer": ""}
    for pages in (1, 1, 1, 5):  # two scales, a number, and the lists side by side
        look(person.answer(pages, **points))
    expect(page.get_by_role("group", name="Which is best?").get_by_role("radio")).to_have_count(3)


@pytest.mark.parametrize("pictures", [True, False])
def test_the_longest_words_stay_within_a_small_phone(design, serve, new_page, pictures):
    app, page, word = design(arms=ARMS), new_page(320, 568), "Donaudampfschifffahrtsgesellschaft" * 2
    address, items = serve(app), app.extensions["site"].study.path.items
    bare = {} if pictures else {"poster": None, "small_poster": None, "abstract": ""}
    items |= {key: replace(item, title=word, facts={"Author": word}, **bare) for key, item in items.items()}
    for arm in ("rating", "grid", "pair"):
        page.goto(address + start(app, arm).link)
        expect(page.locator("main")).to_contain_text(f"{word} 2001 {'Author ' if arm == 'rating' else ''}{word}")
        assert page.evaluate("document.documentElement.scrollWidth") == 320
