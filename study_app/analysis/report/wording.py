"""How findings are put into words, the same in the terminal and the report."""

from study_app.analysis.measures import MEASURES
from study_app.analysis.results import Outcomes, Results
from study_app.analysis.stats.estimates import ALPHA
from study_app.analysis.stats.inference import Pooled
from study_app.tidy.numbers import NO_DATA, level, p_clause, signed, signed_span, span


def with_interval(cell: Pooled, *, share: bool = True) -> str:
    interval = "" if cell.low is None else f" ({span(cell.low, cell.high, share=share)})"
    return level(cell.value, share=share) + interval


def stamp(results: Results) -> str:
    """Return the label that each table and figure carries, so that it stays with a copy."""
    return ", ".join(["simulated data"] * results.simulated + ["interim"] * results.interim)


def notices(results: Results) -> list[str]:
    """Return what a reader must know before any number."""
    said = []
    if results.simulated:
        said.append("Simulated data: these are not people, and the figures are no finding.")
    if results.interim:
        said.append(
            "Interim: recruitment is not closed. Differences have live intervals, which stay valid however often you "
            "look, and there are no p-values. Close the study, or declare the analysis final with --final."
        )
    if results.declared_final:
        said.append("Declared final by the researcher, although the study was not closed when it was exported.")
    return said + results.warnings


def finding(results: Results, outcomes: Outcomes) -> str:
    """Return the primary contrast in a few sentences."""
    primary = outcomes.primary
    if primary is None or primary.difference is None:
        return f"There is {NO_DATA} to compare."
    measure = MEASURES[primary.outcome]
    share = measure.is_share
    text = (
        f"{measure.definition.capitalize()} was {level(primary.first_value, share=share)} for {primary.first} and "
        f"{level(primary.second_value, share=share)} for {primary.second}"
        f"{' among the same participants' if primary.paired else ''}, "
        f"a difference of {signed(primary.difference, share=share)} {'percentage points' if share else 'stars'}"
    )
    if primary.low is None or primary.high is None:
        return f"{text}. There is {NO_DATA} for an interval."
    kind = "live interval" if results.interim else "interval"
    details = [f"{1 - ALPHA:.0%} {kind} {signed_span(primary.low, primary.high, share=share)}"]
    if primary.effect_size is not None:
        details.append(f"Hedges' g = {signed(primary.effect_size, share=False).removeprefix('+')}")
    if primary.p is not None and primary.standard_error:
        t = signed(primary.difference / primary.standard_error, share=False).removeprefix("+")
        details.append(f"t({primary.df:.1f}) = {t}, {p_clause(primary.p)}")
    if primary.low <= 0 <= primary.high:
        verdict = "The interval includes zero: a difference is neither shown nor ruled out."
    else:
        verdict = "The interval excludes zero."
    return f"{text} ({'; '.join(details)}). {verdict}"
