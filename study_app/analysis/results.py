"""The whole analysis of an export. The terminal, the JSON and the report all show this one object."""

from dataclasses import asdict, dataclass

import numpy as np

from study_app.analysis.flow import Flow, flagged, flow, having, unequal_dropout
from study_app.analysis.lists import Lists, Positions, lists, positions
from study_app.analysis.measures import outcomes_of, ratio
from study_app.analysis.stats.inference import Contrast, Pooled, Rule, contrasts, pooled
from study_app.analysis.survey import Summary, summaries
from study_app.analysis.tables import TABLE4_MEASURES, TABLE5_MEASURES
from study_app.settings.analysis import AnalysisOptions
from study_app.tidy.arrays import Mask, TidyTables
from study_app.tidy.manifest import ExportManifest
from study_app.tidy.names import CONTROL
from study_app.tidy.tallies import Tallies

NAMED_AT_MOST = 5


@dataclass(frozen=True)
class Outcomes:
    participants: int
    cells: dict[str, dict[str, Pooled]]  # by recommender, then measure
    contrasts: list[Contrast]

    @property
    def primary(self) -> Contrast | None:
        return next((each for each in self.contrasts if each.primary), None)


@dataclass(frozen=True)
class Results:
    manifest: ExportManifest | None
    options: AnalysisOptions
    interim: bool
    simulated: bool
    outcomes: Outcomes
    without_flagged: Outcomes | None  # None if the export has no flags
    flow: dict[str, Flow]
    dropout_p: float | None
    lists: dict[str, Lists]
    positions: Positions
    survey: list[Summary]
    warnings: list[str]

    @property
    def arms(self) -> list[str]:
        return list(self.flow)

    @property
    def declared_final(self) -> bool:
        """Whether the researcher, and not the end of recruitment, made this analysis final."""
        return not self.interim and self.manifest is not None and self.manifest.state != "closed"

    @property
    def table4(self) -> dict[str, dict[str, float | None]]:
        return {arm: {name: self.outcomes.cells[arm][name].value for name in TABLE4_MEASURES} for arm in self.arms}

    @property
    def table5(self) -> dict[str, dict[str, float | None]]:
        return {each: {name: row[name].value for name in TABLE5_MEASURES} for each, row in self.outcomes.cells.items()}

    def as_json(self) -> dict[str, object]:
        rest = asdict(self)
        del rest["manifest"], rest["options"]
        return {
            "table4": self.table4,
            "table5": self.table5,
            **rest.pop("outcomes"),
            **rest,
            "settings_hash": self.manifest and self.manifest.settings_hash,
            "bundle_hash": self.manifest and self.manifest.bundle_hash,
        }


def analyze(tables: TidyTables, *, final: bool = False, simulated: bool = False) -> Results:
    """Analyse those who completed or, if `simulated`, the simulated participants who did.

    Until the study is closed or declared `final`, the analysis is interim: it has no p-values.
    """
    manifest, people, arms = tables.manifest, tables.participants, tables.arms
    options = AnalysisOptions.model_validate(manifest.settings.analysis if manifest else {})
    rule = Rule(options, interim=not final and manifest is not None and manifest.state != "closed")
    # A rehearsal may be left over from an arm that the study no longer has.
    counted = having(people, "completed", simulated=simulated) & np.isin(people.arm, arms)
    tallies = tables.tallies()
    listed = tables.feedback.recommender.among(*arms, CONTROL)
    feedback = tables.feedback.only(counted[tables.feedback.who] & listed)
    flows = {arm: flow(people, arm, simulated=simulated) for arm in arms}
    return Results(
        manifest=manifest,
        options=options,
        interim=rule.interim,
        simulated=simulated,
        outcomes=_outcomes(tallies.only(counted), arms, rule),
        without_flagged=_outcomes(tallies.only(counted & ~flagged(people)), arms, rule) if people.flags else None,
        flow=flows,
        dropout_p=None if rule.interim else unequal_dropout(list(flows.values())),
        lists={name: lists(tables, feedback, name) for name in (*arms, CONTROL)},
        positions=positions(tables, counted, feedback, rule),
        survey=summaries(tables, counted),
        warnings=_missing_answers(tables, tallies, counted) + _reopening(manifest, rule) * (not simulated),
    )


def _outcomes(tallies: Tallies, arms: list[str], rule: Rule) -> Outcomes:
    cells = {
        name: {outcome: pooled(ratio(tallies, outcome, name), outcome) for outcome in outcomes_of(name)}
        for name in (*arms, CONTROL)
    }
    return Outcomes(len(tallies.arm), cells, contrasts(tallies, arms, rule))


def _reopening(manifest: ExportManifest | None, rule: Rule) -> list[str]:
    if rule.interim or manifest is None or not manifest.joined_after_closing:
        return []
    return [
        f"The study was closed and then reopened, and {manifest.joined_after_closing:,} of the participants joined "
        "after that. The p-values hold only if the results at closing had no part in the decision to recruit more."
    ]


def _missing_answers(tables: TidyTables, tallies: Tallies, counted: Mask) -> list[str]:
    """Everybody does the same work, so a finisher with fewer rows than the protocol, or than another, has lost some."""
    answers = np.column_stack([tallies.ratings[:, 0], tallies.own[:, 0], tallies.control[:, 0]])
    expected = answers[counted].max(axis=0, initial=1)
    if tables.manifest and (protocol := tables.manifest.settings.protocol):
        expected = np.array([protocol.questions, protocol.recommendations, protocol.recommendations])
    short = counted & (answers < expected).any(axis=1)
    if not (names := tables.participants.participant_id[short].tolist()):
        return []
    others = f" and {len(names) - NAMED_AT_MOST:,} more" if len(names) > NAMED_AT_MOST else ""
    return [
        f"Rows are missing from ratings.csv or feedback.csv for {', '.join(names[:NAMED_AT_MOST])}{others}, who "
        "completed. Only the rows that are there count. If they were not removed on purpose, export again."
    ]
