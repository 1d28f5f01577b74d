"""What a reader must know before any number, and the primary contrast as a paper would state it."""

from study_app.analysis.results import Outcomes, Results
from study_app.tidy.numbers import NO_DATA, capitalised, counted, decimal, p_clause


def stamp(results: Results) -> str:
    """Return the label that each table and figure carries, so that it stays with a copy."""
    labels = {"simulated data": results.simulated, "interim": results.interim}
    return ", ".join(label for label, applies in labels.items() if applies)


def interval_name(results: Results) -> str:
    """Name the interval of a difference. That of a single value is always an ordinary one."""
    return "95% live interval" if results.interim else "95% interval"


def moment(time: str) -> str:
    """Write a manifest's time to the minute."""
    return f"{time[: len('2000-01-01T00:00')].replace('T', ' ')} UTC"


def notices(results: Results) -> list[str]:
    said = []
    if results.simulated:
        said.append("Simulated data: these are not people, and the figures are no finding.")
    under_way = f"{counted(results.under_way, 'participant is', 'participants are')} under way and can still finish"
    live = "Differences have live intervals, which stay valid however often you look, and there are no p-values."
    if results.interim and results.closed:
        said.append(
            f"Interim: the study is closed, but {under_way}. {live} The analysis is final once they have finished or "
            "their time has run out: make it again then, from a new export."
        )
    elif results.interim:
        state = f"recruitment is not closed, and {under_way}" if results.under_way else "recruitment is not closed"
        said.append(f"Interim: {state}. {live} Close the study, or declare the analysis final with --final.")
    elif results.under_way:
        said.append(f"Declared final by the researcher, although {under_way}. They count here as not having finished.")
    elif not results.closed:
        said.append("Declared final by the researcher, although the study was not closed when it was exported.")
    return said + results.warnings


def finding(results: Results, outcomes: Outcomes) -> str:
    """Return the primary contrast in a few sentences."""
    primary, measure = outcomes.primary, results.plan.primary
    if primary is None or primary.difference is None:
        return f"There is {NO_DATA} to compare."
    text = (
        f"{capitalised(measure.definition)} was {measure.level(primary.first_value)} for {primary.first} and "
        f"{measure.level(primary.second_value)} for {primary.second}"
        f"{' among the same participants' if primary.paired else ''}, {measure.gap(primary.difference)}"
    )
    if primary.low is None or primary.high is None:
        return f"{text}. There is {'no variation' if primary.constant else NO_DATA} for an interval."
    details = [f"{interval_name(results)} {measure.change(primary.low)} to {measure.change(primary.high)}"]
    if primary.effect_size is not None:
        details.append(f"Hedges' g = {decimal(primary.effect_size)}")
    if primary.p is not None and primary.standard_error:
        t = decimal(primary.difference / primary.standard_error)
        details.append(f"t({primary.df:.1f}) = {t}, {p_clause(primary.p)}")
    nothing = "one" if measure.kind == "time" else "zero"
    if primary.low <= 0 <= primary.high:
        verdict = f"The interval includes {nothing}: a difference is neither shown nor ruled out."
    else:
        verdict = f"The interval excludes {nothing}."
    return f"{text} ({'; '.join(details)}). {verdict}"
