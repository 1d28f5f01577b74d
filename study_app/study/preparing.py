"""From the settings to the bundle and its contact sheet. This is the one part of a study that trains."""

from pathlib import Path
from typing import Any, TypeVar

from study_app.storage import control
from study_app.study.design_lock import forget_design, locked_bundle, ways_out
from study_app.study.folder import BUNDLE, CACHE, CONTACT_SHEET, Study, in_use
from trainer.bundle import Bundle
from trainer.bundle.build import build_bundle, check_plan
from trainer.catalogue import Catalogue, build_catalogue, write_contact_sheet
from trainer.errors import InputError
from trainer.onboarding import Onboarding
from trainer.options import Options
from trainer.outputs import scratch

Section = TypeVar("Section", bound=Options)


def prepare(study: Study) -> Bundle:
    settings = study.settings
    study.check_secret()
    with in_use(study.folder, alone=True):
        if locked_bundle(study):
            raise InputError(f"People have taken part, so the bundle cannot be built again. {ways_out(study)}")
        check_plan(study.folder / BUNDLE, settings.plan)  # before the catalogue, whose downloads can take an hour
        catalogue = catalogue_of(study)
        bundle = build_bundle(study.folder / BUNDLE, catalogue, settings.plan, inputs=dict(settings.data_digests))
        with study.database.write() as connection:
            if control.read(connection).bundle_hash not in (None, bundle.hash):
                forget_design(connection)
        with scratch(study.folder) as work:
            write_contact_sheet(work / CONTACT_SHEET, catalogue, _lists_to_check(bundle))
            (work / CONTACT_SHEET).replace(study.folder / CONTACT_SHEET)
    return bundle


def catalogue_of(study: Study) -> Catalogue:
    """Build the study's catalogue. What was downloaded before comes from its cache."""
    settings, folder = study.settings, study.folder
    return build_catalogue(
        _anchored(settings.ratings, folder),
        _anchored(settings.details, folder),
        _anchored(settings.catalogue, folder),
        cache=folder / CACHE,
        item=settings.study.item,
    )


def _anchored(section: Section, folder: Path) -> Section:
    """Read the section's paths from the study folder. A source that is no path there stays a name."""
    paths: dict[str, object] = {}
    for key, value in section:
        if isinstance(value, Path):
            paths[key] = folder / value.expanduser()
        elif key == "source" and (path := folder / Path(value).expanduser()).exists():
            paths[key] = str(path)
    return section.model_copy(update=paths)


def _lists_to_check(bundle: Bundle) -> dict[str, list[int]]:
    plan = bundle.manifest.plan
    lists = {}
    for name in bundle.arms:
        onboarding = Onboarding(bundle, name)
        answers: list[dict[str, Any]] = []
        while page := onboarding.ask(answers, plan.seed):
            answers.append({"items": page.items, "answer": onboarding.answer_as(page, {})})
        if asked := [bundle.columns[item] for answer in answers for item in answer["items"]]:
            lists[f"{name}: the questions for someone who knows none of them"] = asked
    if plan.control:
        control_list = onboarding.gain_order(plan.pool)[: plan.recommendations]
        lists["gain: the control list"] = [bundle.columns[item] for item in control_list]
    return lists
