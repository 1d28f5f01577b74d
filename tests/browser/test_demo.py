import re
import zipfile

from playwright.sync_api import expect

from tests.browser.actions import log_in, take_part
from tests.support.actors import read_csv
from tests.support.programs import running


def test_the_demo_from_its_first_start_to_its_second(new_page, tmp_path):
    output = tmp_path / "output"
    with output.open("w") as file, running("demo", tmp_path / "demo", stdout=file) as address:
        assert f"{address}/admin/" in output.read_text()
        password = re.search(r"Password: +(\S+)", output.read_text())[1]
        dashboard = new_page()
        log_in(dashboard, address, password)
        expect(dashboard.get_by_text("No participants yet")).to_be_visible()

        for finished in range(1, 5):  # a block holds at most three of an arm
            take_part(new_page(360, 700), address)
            expect(dashboard.locator('[data-count="completed"]')).to_have_text(str(finished), timeout=60_000)
            if "–" not in dashboard.locator('[data-cell$=".known"]').all_inner_texts():
                break
        with dashboard.expect_download() as download:
            dashboard.get_by_role("link", name="Export").click()
        with zipfile.ZipFile(download.value.path()) as archive:
            assert {row["arm"] for row in read_csv(archive.read("feedback.csv"))} == {"gslim", "bandit"}

    with output.open("w") as file, running("demo", tmp_path / "demo", stdout=file) as address:
        assert password in output.read_text()
        log_in(dashboard := new_page(), address, password)
        expect(dashboard.locator('[data-count="completed"]')).to_have_text(str(finished))
