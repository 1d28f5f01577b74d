"""Headers for every reply, and the cookies."""

from dataclasses import dataclass
from datetime import timedelta

from flask import Flask, Request, Response, current_app, request
from flask.sessions import SecureCookieSession, SecureCookieSessionInterface, SessionMixin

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


@dataclass(frozen=True)
class PublicCookie:
    """A cookie that the first page can read. No script and no other study on the host gets it."""

    purpose: str
    lifetime: timedelta | None = None  # None: until the browser is closed

    @property
    def name(self) -> str:
        return f"{current_app.config['SESSION_COOKIE_NAME']}-{self.purpose}"

    def read(self) -> str | None:
        return request.cookies.get(self.name)

    def write(self, response: Response, value: str) -> None:
        path, secure = f"{request.script_root}/", request.is_secure
        response.set_cookie(self.name, value, self.lifetime, path=path, secure=secure, httponly=True, samesite="Lax")

    def delete(self, response: Response) -> None:
        response.delete_cookie(self.name, path=f"{request.script_root}/", secure=request.is_secure)


VISITOR = PublicCookie("visitor", timedelta(days=30))  # holds the token of a participant's personal link
STAFF = PublicCookie("staff")  # grants nothing: it only makes the first page offer a preview


class AdminCookie(SecureCookieSessionInterface):
    """Sent to the admin pages alone, and over HTTPS alone if that is how they were reached."""

    def open_session(self, app: Flask, request: Request) -> SecureCookieSession | None:
        return super().open_session(app, request) if request.path.startswith("/admin") else None

    def save_session(self, app: Flask, session: SessionMixin, response: Response) -> None:
        super().save_session(app, session, response)
        logged_in = "_user_id" in session  # Flask-Login's key
        if logged_in and not STAFF.read():
            STAFF.write(response, "1")
        elif STAFF.read() and not logged_in:
            STAFF.delete(response)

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
