"""The whole analysis of an export. The terminal, the JSON and the report all show this one object."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np

from study_app.analysis import answers
from study_app.analysis.lists import Lists, Positions, dated_title, lists, offline_scores, positions
from study_app.analysis.opening import Opening, opening
from study_app.analysis.stats.inference import Contrast, Pooled, Rule, contrasts, pooled, unequal_dropout
from study_app.analysis.stats.ratios import ratio
from study_app.analysis.tallying import assigned, flows_of, lacking_rows, plan_of, tallies_of
from study_app.settings.outcomes import AnalysisPlan
from study_app.tidy.arrays import Mask, ParticipantRows, TidyTables
from study_app.tidy.flow import Flow
from study_app.tidy.manifest import ExportManifest, OfflineScore
from study_app.tidy.measures import MEASURES, TABLE4_MEASURES, TABLE5_MEASURES, Measure
from study_app.tidy.numbers import counted, listing
from study_app.tidy.tallies import Tallies

NAMED_AT_MOST = 5


@dataclass(frozen=True)
class Outcomes:
    participants: int
    cells: dict[str, dict[str, Pooled]]  # by recommender, then outcome
    contrasts: list[Contrast]

    @property
    def primary(self) -> Contrast | None:
        return next((each for each in self.contrasts if each.primary), None)


@dataclass(frozen=True)
class Results:
    manifest: ExportManifest | None
    plan: AnalysisPlan
    interim: bool
    simulated: bool
    under_way: int  # who can still finish, also if they were excluded meanwhile
    opening: Opening
    outcomes: Outcomes
    without_flagged: Outcomes | None  # None if the export has no flags
    flow: dict[str, Flow]
    median_minutes: dict[str, float | None]  # from consent to the last answer, by arm
    dropout_p: float | None
    lists: dict[str, Lists]
    offline: dict[str, OfflineScore]
    positions: Positions
    choices: dict[str, answers.Picks]
    questionnaires: dict[str, list[list[str]]]  # the fixed ones: titles, page by page
    survey: list[answers.QuestionSummary]
    scales: dict[str, answers.Reliability]
    demographics: list[answers.QuestionSummary]
    warnings: list[str]

    @property
    def measures(self) -> list[Measure]:
        """The outcomes that have cells."""
        rows = self.outcomes.cells.values()
        return [each for name, each in self.plan.measures.items() if any(name in row for row in rows)]

    @property
    def closed(self) -> bool:
        return self.manifest is None or self.manifest.state == "closed"

    @property
    def test_records(self) -> int:
        return self.manifest.test_records if self.manifest and not self.simulated else 0

    @property
    def table4(self) -> dict[str, dict[str, float | None]]:
        return self._table(TABLE4_MEASURES)

    @property
    def table5(self) -> dict[str, dict[str, float | None]]:
        return self._table(TABLE5_MEASURES)

    def _table(self, outcomes: Sequence[str]) -> dict[str, dict[str, float | None]]:
        rows = {name: row for name, row in self.outcomes.cells.items() if outcomes[0] in row}
        return {name: {outcome: row[outcome].value for outcome in outcomes} for name, row in rows.items()}

    def as_json(self) -> dict[str, object]:
        rest = asdict(replace(self, flow={}, offline={}))
        del rest["manifest"], rest["plan"], rest["median_minutes"]
        rest["offline"] = {name: score.model_dump() for name, score in self.offline.items()}
        for arm, flow in self.flow.items():
            derived = {"assigned": flow.assigned, "in_progress": flow.in_progress, "dropped_out": flow.dropped_out}
            rest["flow"][arm] = derived | vars(flow) | {"median_minutes": self.median_minutes[arm]}
        return {
            "table4": self.table4,
            "table5": self.table5,
            **rest.pop("outcomes"),
            **rest,
            "test_records": self.test_records,
            "settings_hash": self.manifest and self.manifest.settings_hash,
            "bundle_hash": self.manifest and self.manifest.bundle_hash,
        }


def analyze(tables: TidyTables, *, final: bool = False, simulated: bool = False) -> Results:
    """Analyse those who completed or, if `simulated`, the simulated participants who did.

    It is interim, with no p-values, until the study is closed and nobody is under way, or it is declared `final`.
    """
    manifest, people, plan = tables.manifest, tables.participants, plan_of(tables)
    taking_part = assigned(people, plan, simulated=simulated)
    finishers = taking_part & (people.progress == "completed")
    under_way = int(people.under_way[taking_part].sum())
    over = (manifest is None or manifest.state == "closed") and not under_way
    rule = Rule(plan, interim=not (over or final))
    # To declare the analysis final is to wait for nobody: those under way did not finish.
    settled = people if rule.interim else replace(people, under_way=np.zeros_like(people.under_way))
    tallies = replace(tallies_of(tables, plan).only(finishers), flows=flows_of(settled, plan, taking_part))
    outcomes = without_flagged = _outcomes(tallies, rule)
    if (flagged := people.flagged[finishers]).any():
        # The flows stay whole: only finishers can be flagged, so leaving them out would make an arm seem to lose more.
        without_flagged = _outcomes(tallies.only(~flagged), rule)
    listed = tables.feedback.recommender.among(*plan.recommenders)
    feedback = tables.feedback.only(finishers[tables.feedback.who] & listed)
    incomplete = people.participant_id[lacking_rows(tables, plan, finishers)].tolist()
    warnings = _missing_answers(incomplete) + _missing_times(tallies)
    return Results(
        manifest=manifest,
        plan=plan,
        interim=rule.interim,
        simulated=simulated,
        under_way=under_way,
        opening=opening(tallies, outcomes.contrasts, rule),
        outcomes=outcomes,
        without_flagged=without_flagged if people.flags else None,
        flow=flows_of(people, plan, taking_part),
        median_minutes={arm: _median_minutes(people, finishers & (people.arm == arm)) for arm in plan.arms},
        dropout_p=None if rule.interim else unequal_dropout(tallies.flows.values()),
        lists={name: lists(tables, plan, feedback, name) for name in plan.recommenders},
        offline=offline_scores(manifest.bundle if manifest else None, plan),
        positions=positions(tables, finishers, feedback, rule),
        choices=answers.picks(tables, plan, finishers),
        questionnaires={
            arm: [sorted(dated_title(tables, plan, item) for item in page) for page in pages]
            for arm, pages in answers.fixed_questionnaires(tables, plan, finishers).items()
        },
        survey=answers.summaries(tables, plan, finishers),
        scales=answers.reliabilities(tables, plan, finishers),
        demographics=answers.demographics(tables, plan, finishers),
        warnings=warnings if simulated or rule.interim else warnings + _reopening(manifest),
    )


def _outcomes(tallies: Tallies, rule: Rule) -> Outcomes:
    """An outcome that is not the paper's or the primary one is left out if the export has no value of it."""
    plan = rule.plan
    cells: dict[str, dict[str, Pooled]] = {name: {} for name in plan.recommenders}
    for measure in plan.measures.values():
        found = {name: pooled(ratio(tallies, measure, name), measure) for name in plan.having(measure)}
        if measure.counts or measure == plan.primary or any(each.participants for each in found.values()):
            for name, each in found.items():
                cells[name][measure.name] = each
    measured = {outcome for row in cells.values() for outcome in row}
    return Outcomes(len(tallies.arm), cells, contrasts(tallies, rule, measured))


def _median_minutes(people: ParticipantRows, chosen: Mask) -> float | None:
    seconds = people.seconds[chosen & ~np.isnan(people.seconds)]
    return float(np.median(seconds)) / 60 if len(seconds) else None


def _reopening(manifest: ExportManifest | None) -> list[str]:
    if manifest is None or not manifest.joined_after_closing:
        return []
    return [
        f"The study was closed and then reopened, and {manifest.joined_after_closing:,} of the participants joined "
        "after that. The p-values hold only if the results at closing had no part in the decision to recruit more."
    ]


def _missing_times(tallies: Tallies) -> list[str]:
    timed = tallies.scores["seconds"] > 0
    if timed.all() or not timed.any():
        return []
    return [
        f"“{MEASURES['seconds'].label}” leaves out {counted(int((~timed).sum()), 'participant')} with a time that is "
        "missing or impossible, as when the server's clock was set back."
    ]


def _missing_answers(names: list[str]) -> list[str]:
    if not names:
        return []
    if len(names) > NAMED_AT_MOST:
        names = [*names[:NAMED_AT_MOST], f"{len(names) - NAMED_AT_MOST:,} more"]
    return [
        f"Rows are missing from the export for {listing(names)}, who completed. Only the rows that are there count. "
        "If they were not removed on purpose, export again."
    ]
