"""Logging in and out, and who may do what. Every admin route is closed unless this module opens it."""

from dataclasses import dataclass

from flask import Blueprint, Flask, abort, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from flask_login import LoginManager, UserMixin, current_user, login_user
from flask_wtf import CSRFProtect
from flask_wtf.csrf import CSRFError

from study_app.storage import accounts, audit, throttle
from study_app.web.site import current_study

blueprint = Blueprint("access", __name__)

LOGIN = "admin.access.login"
FOR_RESEARCHERS = {  # they view and export; all else is for admins
    "admin.access.logout",
    "admin.dashboard.overview",
    "admin.dashboard.live",
    "admin.dashboard.log",
    "admin.people.listing",
    "admin.people.person",
    "admin.items.results",
    "admin.downloads.export",
    "admin.downloads.report",
}
TRIES_PER_NAME, TRY_SECONDS = 5, 300
ALL_LOGINS = throttle.Limit("logins", tries=60, seconds=60)  # checking a password is costly on purpose


@dataclass(frozen=True)
class User(UserMixin):  # type: ignore[misc]
    id: str
    name: str
    is_admin: bool

    @classmethod
    def of(cls, account: accounts.Account) -> "User":
        return cls(account.login_key, account.name, account.role == "admin")


def guard(app: Flask, admin: Blueprint) -> None:
    app.config.update(WTF_CSRF_CHECK_DEFAULT=False, WTF_CSRF_TIME_LIMIT=None)  # participants have no cookie
    csrf = CSRFProtect(app)
    logins = LoginManager(app, add_context_processor=False)
    logins.session_protection = None
    logins.user_loader(_load_user)
    admin.context_processor(lambda: {"user": current_user})

    @admin.before_request
    def check_access() -> ResponseReturnValue | None:
        if request.endpoint != LOGIN:
            if not current_user.is_authenticated:
                return redirect(url_for(LOGIN))
            if not current_user.is_admin and request.endpoint not in FOR_RESEARCHERS:
                abort(403, "Only an admin can do this.")
        try:
            csrf.protect()
        except CSRFError as error:
            abort(400, f"{error.description} Allow cookies for this site, load the page again, and try once more.")
        return None


def _load_user(login_key: str) -> User | None:
    with current_study().database.read() as connection:
        account = accounts.logged_in_with(connection, login_key)
    return User.of(account) if account else None


@blueprint.route("/login", methods=["GET", "POST"])
def login() -> ResponseReturnValue:
    if request.method != "POST":
        return render_template("admin/login.html")
    study, name = current_study(), request.form.get("username", "").strip().lower()
    limit = throttle.Limit(study.key(f"login {name}"), TRIES_PER_NAME, TRY_SECONDS)
    with study.database.write() as connection:
        allowed = throttle.allow(connection, limit, ALL_LOGINS)
        account = accounts.named(connection, name)
    if not allowed:
        return render_template("admin/login.html", error="Too many tries. Wait five minutes."), 429
    if not accounts.password_matches(account, request.form.get("password", "")) or account is None:
        return render_template("admin/login.html", error="The name or the password is wrong."), 401
    with study.database.write() as connection:
        throttle.forgive(connection, limit)
        audit.record(connection, name, "logged in")
    session.clear()
    login_user(User.of(account))
    session.pop("_id")  # Flask-Login's hash of the IP address and the browser, which nothing here checks
    return redirect(url_for("admin.dashboard.overview"), 303)


@blueprint.post("/logout")
def logout() -> ResponseReturnValue:
    with current_study().database.write() as connection:
        accounts.end_logins(connection, current_user.name)  # so that a copied cookie ends too
        audit.record(connection, current_user.name, "logged out")
    session.clear()
    return redirect(url_for(LOGIN), 303)
