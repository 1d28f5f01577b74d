"""The default consent text."""

from collections import Counter
from collections.abc import Callable

from flask_babel import gettext

from study_app.protocol.outline import FEWEST_MINUTES, minutes, outline
from study_app.settings import Settings

_: Callable[..., str] = gettext  # which has no annotations

_FIRST_PAGES_A_MINUTE = 4  # as 0.1.0 estimated the duration


def consent_text(settings: Settings, remembers: bool) -> str:
    """The researcher's text, or else ours. A study that `remembers` nobody keeps the text that it began with."""
    if settings.texts.consent:
        return settings.texts.consent
    terms = _terms(settings) if remembers else _first_terms(settings)
    return "\n\n".join([_task(settings, remembers), *terms])


def _task(settings: Settings, remembers: bool) -> str:
    """Everybody reads this before they have an arm, so it names nothing in which the arms differ."""
    items, arms = _(settings.study.items), settings.arms
    kinds = [Counter(step.kind for step in outline(settings, name)) for name in arms]
    alike = all(each == kinds[0] for each in kinds)
    if alike and all(arm.format == "rating" and not arm.until_known for arm in arms.values()):
        questions, recommendations = kinds[0]["question"], kinds[0]["recommendation"]
        first_estimate = max(FEWEST_MINUTES, round((questions + recommendations) / _FIRST_PAGES_A_MINUTE))
        return _(
            "We are comparing ways of learning a person's taste from a few questions. You will rate **%(questions)d "
            "%(items)s**, then tell us what you think of **%(recommendations)d recommendations**. It takes about "
            "%(minutes)d minutes, and it is fine not to know them.",
            questions=questions,
            items=items,
            recommendations=recommendations,
            minutes=minutes(settings) if remembers else first_estimate,
        )
    return _(
        "We are comparing ways of learning a person's taste from a few questions. You will answer **some questions "
        "about %(items)s**, then tell us what you think of **some recommendations**. It takes up to about %(minutes)d "
        "minutes, and it is fine not to know them.",
        items=items,
        minutes=minutes(settings),
    )


def _terms(settings: Settings) -> list[str]:
    stored = [
        _(
            "**What we store.** Your answers and their times, under a random code. We do not store your name or IP "
            "address. One cookie lets this browser continue where you left off. The answers may be published for "
            "research, without anything that identifies you."
        )
    ]
    choice = [_choice()]
    if settings.recruitment.site:
        stored += [_id_is_kept(), _("We may add general facts that the recruitment site shares, such as your age.")]
        choice.append(
            _(
                "If you had finished, we then keep a receipt with your id, so that you are still paid or credited. We "
                "also keep a scrambled form of your id, so that nobody takes part twice in this study or its later "
                "rounds. Neither is linked to your answers."
            )
        )
    else:
        choice.append(_("If you had finished, we then keep a receipt with your code, which is linked to no answer."))
    return [" ".join(stored), " ".join(choice)]


def _first_terms(settings: Settings) -> list[str]:
    stored = _(
        "**What we store.** Your answers and their times, under a random code. We do not store your name or IP "
        "address, and we set no cookies. The answers may be published for research, without anything that "
        "identifies you."
    )
    return [f"{stored} {_id_is_kept()}" if settings.recruitment.site else stored, _choice()]


def _id_is_kept() -> str:
    return _("We keep your participant id to pay or credit you, and never publish it.")


def _choice() -> str:
    return _(
        "**Your choice.** Taking part is voluntary. You can stop at any time, and you can erase your answers "
        "through your personal link, also after you finish."
    )
