"""Headers for every reply, and the admin pages' cookie."""

from datetime import timedelta

from flask import Flask, Request, Response, request
from flask.sessions import SecureCookieSession, SecureCookieSessionInterface

from study_app.study import Study

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",  # a participant's address holds their token
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
    "Cache-Control": "no-store",
}


class AdminCookie(SecureCookieSessionInterface):
    """Sent to the admin pages alone, and over HTTPS alone if that is how they were reached."""

    def open_session(self, app: Flask, request: Request) -> SecureCookieSession | None:
        return super().open_session(app, request) if request.path.startswith("/admin") else None

    def get_cookie_path(self, app: Flask) -> str:
        return f"{request.script_root}/admin"

    def get_cookie_secure(self, app: Flask) -> bool:
        return request.is_secure


def protect(app: Flask, study: Study) -> None:
    app.session_interface = AdminCookie()
    app.config.update(
        SESSION_COOKIE_NAME=f"study-{study.key('cookie name')[:8]}",  # two studies on one host keep their logins apart
        SESSION_COOKIE_SAMESITE="Lax",
        PERMANENT_SESSION_LIFETIME=timedelta(days=7),
    )

    @app.after_request
    def add_headers(response: Response) -> Response:
        given = set(response.headers.keys())
        response.headers.extend((name, value) for name, value in HEADERS.items() if name not in given)
        return response
