from tests.support.actors import PASSWORD


def settle(page):
    """Skip the moment in which a new page ignores taps."""
    page.wait_for_load_state()
    page.evaluate("document.getAnimations().forEach(animation => animation.finish())")


def consent(page, address):
    page.goto(address)
    settle(page)
    page.get_by_role("checkbox").check()
    page.get_by_role("button", name="Start").click()
    wait_for_step(page, 0)


def wait_for_step(page, number):
    page.wait_for_selector(f'[name="step"][value="{number}"], [data-completed]', state="attached")
    settle(page)


def answer(page):
    number = int(page.input_value('[name="step"]'))
    for group in page.locator("fieldset:has([type=radio])").all():
        group.get_by_role("radio").nth(number % 2).check()
    for field in page.locator("textarea").all():
        field.fill("Nothing to add")
    page.locator("form button.primary").click()
    wait_for_step(page, number + 1)


def take_part(page, address):
    consent(page, address)
    while not page.locator("[data-completed]").count():
        answer(page)


def log_in(page, address, password=PASSWORD):
    page.goto(f"{address}/admin/")
    page.get_by_label("Name").fill("admin")
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Log in").click()
    page.wait_for_selector("[data-live]")
