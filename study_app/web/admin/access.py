"""Logging in and out, and who may do what. Every admin route is closed unless this module opens it."""

import re
import secrets
from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

from flask import Blueprint, Flask, abort, flash, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from flask_login import LoginManager, UserMixin, current_user, login_user
from flask_wtf import CSRFProtect
from flask_wtf.csrf import CSRFError
from itsdangerous import BadData, URLSafeSerializer

from study_app.storage import accounts, audit, throttle
from study_app.web.site import current_study

blueprint = Blueprint("access", __name__)

LOGIN, LOGOUT = "admin.access.login", "admin.access.logout"
FOR_RESEARCHERS = {  # they view and export; all else is for admins
    LOGOUT,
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
BROWSER_REMEMBERED = timedelta(days=365)
UNDONE = "Your login had ended, so nothing was changed."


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
                return _to_login()
            if not current_user.is_admin and request.endpoint not in FOR_RESEARCHERS:
                abort(403, "Only an admin can do this.")
        try:
            csrf.protect()
        except CSRFError as error:
            if request.endpoint == LOGIN:  # its form was opened before a login or logout in another tab
                return _login_form(f"{error.description} Allow cookies for this site, and log in once more."), 400
            abort(400, f"{error.description} Nothing was changed. Load the page again, and try once more.")
        return None


def _load_user(login_key: str) -> User | None:
    with current_study().database.read() as connection:
        account = accounts.logged_in_with(connection, login_key)
    return User.of(account) if account else None


def _to_login() -> ResponseReturnValue:
    """Ask for the password, and come back to the page that the user was on."""
    acted = request.method == "POST"
    address = urlsplit((request.referrer or "") if acted else request.url)
    page = f"{address.path}?{address.query}".removesuffix("?")
    query: dict[str, Any] = {}
    if _is_admin_page(page) and page != _home():
        query["next"] = page
    if acted and request.endpoint != LOGOUT:
        query["undone"] = 1
    return redirect(url_for(LOGIN, **query))


def _home() -> str:
    return url_for("admin.dashboard.overview")


def _is_admin_page(address: str) -> bool:
    """Whether this is one of our own pages. A link must not be able to send someone elsewhere after their login."""
    return bool(re.fullmatch(re.escape(_home()) + r"[\w/]*(\?[!-~]*)?", address, re.ASCII))


@blueprint.route("/login", methods=["GET", "POST"])
def login() -> ResponseReturnValue:
    if request.method != "POST":
        return _login_form(UNDONE if "undone" in request.args else None)
    study, name = current_study(), request.form.get("username", "").strip().lower()
    with study.database.write() as connection:
        account = accounts.named(connection, name)
        limits = _limits(name, account)
        allowed = throttle.allow(connection, *limits)
    if not allowed:
        return _login_form("Too many tries. Wait five minutes, or set a new password with `gslim user password`."), 429
    if not accounts.password_matches(account, request.form.get("password", "")) or account is None:
        return _login_form("The name or the password is wrong."), 401
    with study.database.write() as connection:
        throttle.forgive(connection, limits[0])
        audit.record(connection, name, "logged in")

    login_user(User.of(account))
    session.pop("_id")  # Flask-Login's hash of the IP address and the browser, which nothing here checks
    # The same for each of an account's logins, so that the forms in its other tabs go on working.
    session["csrf_token"] = study.key(f"forms {account.password_hash}")
    if "undone" in request.args:
        flash(f"{UNDONE} Do it again, if you still want to.", "problem")
    wanted = request.args.get("next", "")
    reply = redirect(wanted if _is_admin_page(wanted) else _home(), 303)
    reply.set_cookie(
        _browser_cookie(),
        _browser_marks(name).dumps(secrets.token_hex(8)),
        max_age=BROWSER_REMEMBERED,
        path=url_for(LOGIN),
        secure=request.is_secure,
        httponly=True,
        samesite="Lax",
    )
    return reply


def _login_form(error: str | None = None) -> str:
    return render_template("admin/login.html", error=error)


def _limits(name: str, account: accounts.Account | None) -> list[throttle.Limit]:
    """A browser that has logged in under this name has tries of its own, which no stranger can use up.

    The tries are counted for one password, so a new password starts afresh.
    """
    try:
        browser, shared = _browser_marks(name).loads(request.cookies.get(_browser_cookie(), "")), []
    except BadData:
        browser, shared = "unknown", [ALL_LOGINS]
    key = current_study().key(f"login {browser} {account and account.password_hash} {name}")
    return [throttle.Limit(key, TRIES_PER_NAME, TRY_SECONDS), *shared]


def _browser_cookie() -> str:
    return f"browser-{current_study().key('cookie name')[:8]}"


def _browser_marks(name: str) -> URLSafeSerializer:
    return URLSafeSerializer(current_study().key(f"browsers of {name}"))


@blueprint.post("/logout")
def logout() -> ResponseReturnValue:
    with current_study().database.write() as connection:
        accounts.end_logins(connection, current_user.name)  # so that a copied cookie ends too
        audit.record(connection, current_user.name, "logged out")
    session.clear()
    return redirect(url_for(LOGIN), 303)
