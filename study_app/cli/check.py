from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import click
import requests

from study_app.cli.study_folder import study_argument
from study_app.cli.terminal import json_option, print_json
from study_app.export.write import write_export
from study_app.simulation import simulate
from study_app.storage.database import Database
from study_app.study import Study
from study_app.study.design_lock import changed_since_training
from study_app.study.folder import DATABASE
from study_app.web import start_app
from study_app.web.readiness import Finding, findings
from study_app.web.resources import fingerprints
from trainer.errors import InputError
from trainer.progress import task

PEOPLE_PER_ARM = 3
TIMEOUT_SECONDS = 15


@click.command("check")
@study_argument
@click.option("--url", metavar="URL", help="Also check the deployed site at this address.")
@json_option
def command(study: Study, url: str | None, as_json: bool) -> None:
    """Say whether a study is ready to launch, and how to mend what is not. The exit status is 1 if it is not."""
    found = [*findings(study), *_dry_run(study), *(_deployment(study, url) if url else ())]
    found.sort(key=lambda finding: not finding.blocks)
    problems = sum(finding.blocks for finding in found)
    if as_json:
        print_json({"ready": not problems, "findings": [asdict(finding) for finding in found]})
    else:
        for finding in found:
            label, colour = ("Problem", "red") if finding.blocks else ("Advice", "yellow")
            click.echo(f"{click.style(f'{label}:', fg=colour, bold=True)} {finding.problem}\n    {finding.cure}")
        click.echo(f"\nNot ready. Problems to mend: {problems}." if problems else "\nReady to launch.")
        if url and not problems:
            click.echo(f"The link for participants: {_home(url)}{study.settings.recruitment.link_query}")
    if problems:
        raise SystemExit(1)


def _dry_run(study: Study) -> Iterator[Finding]:
    """Send simulated people through every arm and into an export, with a database that is then thrown away."""
    try:
        study.check_secret()
        if changed_since_training(study.settings, study.bundle.manifest):
            return
    except InputError:
        return  # `findings` has said why the study cannot start
    with TemporaryDirectory() as name, closing(Study(study.folder, study.settings, study.secret)) as trial:
        trial.bundle, trial.database = study.bundle, Database(Path(name, DATABASE))
        trial.set_up(trial.database)
        try:
            app = start_app(trial)
        except InputError as error:
            yield Finding("The study's pages cannot be set up.", str(error))
            return
        with task("Trying every arm"):
            for arm in study.settings.arms:
                try:
                    simulate(app, PEOPLE_PER_ARM, seed=0, arm=arm)
                except InputError as error:
                    yield Finding(f"The arm {arm} cannot be finished.", f"{error} Mend it, then run `gslim prepare`.")
            write_export(trial, Path(name, "export"), rehearsals=True)


def _home(url: str) -> str:
    """The first page's address, also from a platform's link or the dashboard's address."""
    try:
        parts = urlsplit(url.strip() if "://" in url else f"https://{url.strip()}")
    except ValueError as error:
        raise InputError(f"--url: {url} is no address. Write it like https://study.example.org/study/.") from error
    path = parts.path.rstrip("/").removesuffix("/admin").removesuffix("/healthz")
    host = parts.netloc.lower().removesuffix(":443" if parts.scheme == "https" else ":80")
    return f"{parts.scheme}://{host}{path}/"


def _deployment(study: Study, url: str) -> Iterator[Finding]:
    home = _home(url)
    if not home.startswith("https://"):
        yield Finding(
            f"{home} does not use HTTPS, so passwords and answers would travel unencrypted.",
            "Put the study behind nginx with a certificate, as docs/deployment.md shows, and give that address.",
        )
    try:
        reply = requests.get(f"{home}healthz?details", timeout=TIMEOUT_SECONDS, allow_redirects=False)
    except requests.exceptions.SSLError:
        yield Finding(f"{home} has no certificate that can be trusted.", "Get one for this host name, with certbot.")
        return
    except requests.RequestException:
        yield Finding(f"{home} does not answer.", "Check the address, the firewall, and that the proxy is running.")
        return
    try:
        health = reply.json()
        theirs, address = health["study"], health["address"]
    except (ValueError, LookupError, TypeError):
        yield Finding(
            f"No study answers at {home}: /healthz gives HTTP {reply.status_code}.",
            "Check the address, that `gslim serve` runs this release, and that the proxy passes requests to it.",
        )
        return

    ours = fingerprints(study)
    if theirs != ours["study"]:
        yield Finding(f"{home} serves another study.", "Check the address, and which folder its server runs.")
        return
    if not health["ready"]:
        yield Finding("The site is not healthy.", health["reason"])
    if health["settings"] != ours["settings"]:
        yield Finding("The site runs other settings than this study.toml.", "Copy the file there, and reload.")
    if address != home:
        yield Finding(
            f"The study takes its address to be {address}, so its links, forms or cookies are wrong.",
            "Set behind_proxy = true under [server], and let the proxy send X-Forwarded-Proto, -Host and -Prefix.",
        )
