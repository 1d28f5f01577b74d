"""The order of an arm's pages, from the settings alone."""

from study_app.protocol.pages import pages_of, question_kind
from study_app.protocol.steps import Step
from study_app.settings import Settings

FEWEST_MINUTES = 2


def outline(settings: Settings, arm: str) -> tuple[Step, ...]:
    """Return the arm's longest path, still without its items. `until_known` can leave out questions at their end."""
    options, protocol = settings.arms[arm], settings.protocol
    lists = max(1, len(options.recommenders)) + (1 if protocol.control else 0)
    questions = _numbered(question_kind(options.format), options.pages(protocol.questions))
    recommendations = _numbered("recommendation", lists * protocol.recommendations)

    # The checks are spread evenly over the questions and the recommendations, and none comes first.
    main, checks = questions + recommendations, _numbered("check", protocol.attention_checks)
    length = len(main)
    for index, check in reversed(list(enumerate(checks))):
        main.insert(max(1, length * (2 * index + 1) // (2 * len(checks))), check)
    after_questions = main.index(questions[-1]) + 1

    pages = [
        *_numbered("instructions", 1 if settings.texts.instructions else 0),
        *_survey(settings, "before"),
        *main[:after_questions],
        *_survey(settings, "between"),
        *main[after_questions:],
        *_numbered("comparison", 1 if settings.comparison else 0),
        *_survey(settings, "after"),
    ]
    return tuple(Step(number, kind, position) for number, (kind, position) in enumerate(pages))


def minutes(settings: Settings) -> int:
    """Return about how long the longest arm takes, for telling participants."""
    pages = pages_of(settings, {})
    seconds = max(sum(pages[step.kind].seconds(step) for step in outline(settings, arm)) for arm in settings.arms)
    return max(FEWEST_MINUTES, round(seconds / 60))


def _numbered(kind: str, count: int) -> list[tuple[str, int]]:
    return [(kind, position) for position in range(1, count + 1)]


def _survey(settings: Settings, stage: str) -> list[tuple[str, int]]:
    scales = [("scale", position) for position, scale in enumerate(settings.scales, 1) if scale.when == stage]
    return scales + _numbered(stage, len(settings.survey[stage]))
