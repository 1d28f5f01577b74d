"""From the settings to the bundle and its contact sheet. This is the one part of a study that trains."""

from collections import Counter
from collections.abc import Mapping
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

USERS_FOR_SHARES = 40  # for each arm; enough to put the likeliest items first on the contact sheet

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
            write_contact_sheet(work / CONTACT_SHEET, catalogue, _lists_to_check(bundle), _shares_shown(bundle))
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
    lists = {}
    for name in bundle.arms:
        answers = _answered(Onboarding(bundle, name), {}, bundle.manifest.plan.seed)
        if asked := [bundle.columns[item] for answer in answers for item in answer["items"]]:
            lists[f"{name}: the questions for someone who knows none of them"] = asked
    if control_list := _control_list(bundle):
        lists["gain: the control list"] = [bundle.columns[item] for item in control_list]
    return lists


def _shares_shown(bundle: Bundle) -> dict[int, float]:
    """Estimate, for each column of the catalogue, the share of participants who will see it."""
    plan, control_list = bundle.manifest.plan, _control_list(bundle)
    users = range(min(len(bundle.stand_ins), USERS_FOR_SHARES))
    seen: Counter[str] = Counter()
    for name in bundle.arms:
        onboarding = Onboarding(bundle, name)
        for user in users:
            stars = {bundle.items[column].id: value for column, value in bundle.stand_ins.ratings(user).items()}
            answers = _answered(onboarding, stars, user)
            own_list = onboarding.recommend(answers, n=plan.recommendations, pool=plan.pool, seed=user)
            seen.update({*onboarding.shown(answers), *own_list, *control_list})
    return {bundle.columns[item]: count / (len(users) * len(bundle.arms)) for item, count in seen.items()}


def _answered(onboarding: Onboarding, stars: Mapping[str, float], seed: int) -> list[dict[str, Any]]:
    """The answers of someone who gave these stars, by item id, and knows no other item."""
    answers: list[dict[str, Any]] = []
    while page := onboarding.ask(answers, seed):
        answers.append({"items": page.items, "answer": onboarding.answer_as(page, stars, seed)})
    return answers


def _control_list(bundle: Bundle) -> list[str]:
    plan = bundle.manifest.plan
    any_arm = Onboarding(bundle, next(iter(bundle.arms)))
    return any_arm.gain_order(plan.pool)[: plan.recommendations] if plan.control else []
