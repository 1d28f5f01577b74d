import pytest

from study_app.storage import accounts, throttle
from study_app.web.admin import access
from tests.support.actors import PASSWORD, Person, Staff

OPEN_TO_RESEARCHERS = {
    "GET /admin/",
    "GET /admin/live",
    "GET /admin/log",
    "GET /admin/items",
    "GET /admin/participants",
    "GET /admin/participants/<code>",
    "GET /admin/export.zip",
    "GET /admin/report.html",
    "POST /admin/logout",
}


@pytest.fixture
def researcher(app, study):
    with study.database.write() as connection:
        accounts.add(connection, "reader", "researcher", PASSWORD)
    return Staff(app).log_in("reader")


@pytest.fixture
def routes(app, admin):
    """Every admin route but the login, as its name, method and a working address."""
    Person(app).consent()
    values = {"code": admin.table("participants")[0]["participant_id"], "action": "exclude", "kind": "test"}
    rules = [
        rule for rule in app.url_map.iter_rules() if rule.rule.startswith("/admin") and rule.rule != "/admin/login"
    ]
    found = [
        (f"{method} {rule.rule}", method, rule.build(values, append_unknown=False)[1])
        for rule in rules
        for method in rule.methods & {"GET", "POST"}
    ]
    assert {name for name, *_ in found} > OPEN_TO_RESEARCHERS
    return sorted(found, key=lambda route: "logout" in route[0])


def test_every_admin_route_refuses_visitors(app, routes):
    visitor = Staff(app)
    for name, method, path in routes:
        reply = visitor.get(path) if method == "GET" else visitor.post(path, form="/admin/login")
        assert (reply.status_code, reply.location.partition("?")[0]) == (302, "/admin/login"), name


def test_a_researcher_only_views_and_exports(researcher, routes):
    for name, method, path in routes:
        reply = researcher.get(path) if method == "GET" else researcher.post(path)
        assert reply.status_code in ((200, 303) if name in OPEN_TO_RESEARCHERS else (403,)), name


def test_every_form_needs_its_csrf_token(admin, routes):
    for path in ["/admin/login", *(path for _, method, path in routes if method == "POST")]:
        reply = admin.client.post(path, data={"state": "closed", "reason": "x", "confirm": "on", "arm": "gslim"})
        assert (reply.status_code, "CSRF" in reply.text) == (400, True), path


def test_a_researcher_sees_no_recruitment_id(launch, researcher):
    app = launch(recruitment={"platform": "generic"})
    Person(app, "/?id=worker77").consent()
    admin, researcher = Staff(app).log_in(), Staff(app).log_in("reader")
    code = admin.table("participants")[0]["participant_id"]
    for staff, sees in ((admin, True), (researcher, False)):
        assert ("worker77" in staff.get(f"/admin/participants/{code}").text) == sees
        assert (code in staff.get("/admin/participants?q=worker77").text) == sees


def test_logins_are_throttled_for_each_name(database, app, researcher):
    replies = [Staff(app).log_in(password="wrong").reply.status_code for _ in range(6)]
    assert replies == [401] * 5 + [429]
    assert Staff(app).log_in().reply.status_code == 429
    assert Staff(app).log_in("Reader").reply.status_code == 303


def test_strangers_cannot_lock_out_a_browser_that_has_logged_in(app, admin, monkeypatch):
    monkeypatch.setattr(access, "ALL_LOGINS", throttle.Limit("few logins", tries=5, seconds=60))
    admin.post("/admin/logout")
    assert [Staff(app).log_in(password="wrong").reply.status_code for _ in range(6)][-1] == 429
    assert admin.log_in().reply.status_code == 303
    assert [admin.log_in(password="wrong").reply.status_code for _ in range(6)] == [401] * 5 + [429]


def test_a_new_password_lifts_the_lock(app, study):
    assert [Staff(app).log_in(password="wrong").reply.status_code for _ in range(6)][-1] == 429
    with study.database.write() as connection:
        accounts.set_password(connection, "admin", "another password")
    assert Staff(app).log_in(password="another password").reply.status_code == 303


def test_a_login_returns_to_our_own_pages_only(app):
    def after_login(address):
        return Staff(app).post(address, form="/admin/login", username="admin", password=PASSWORD).location

    wanted = "/admin/participants?q=a%20b&show=idle"
    assert after_login(Staff(app).get(wanted).location) == wanted
    for elsewhere in ("//example.org/admin/", "https://example.org/admin/", "/admin/../", "/admin/%5Cexample.org"):
        assert after_login(f"/admin/login?next={elsewhere}") == "/admin/"


def test_logging_out_ends_a_copied_cookie(app, admin):
    name = app.config["SESSION_COOKIE_NAME"]
    thief = Staff(app)
    thief.client.set_cookie(name, admin.client.get_cookie(name, path="/admin").value)
    assert thief.get("/admin/").status_code == 200
    admin.post("/admin/logout")
    assert thief.get("/admin/").status_code == admin.get("/admin/").status_code == 302


def test_no_password_is_stored(study):
    stored = b"".join(path.read_bytes() for path in study.folder.glob("study.db*"))
    assert b"scrypt" in stored
    assert PASSWORD.encode() not in stored


def test_actions_and_exports_are_logged(admin, researcher):
    admin.post("/admin/state", state="paused")
    researcher.files()
    log = admin.get("/admin/log").text
    assert "<td>admin</td><td>paused" in log
    assert '<td>reader</td><td>downloaded </td><td class="prose">export.zip' in log
