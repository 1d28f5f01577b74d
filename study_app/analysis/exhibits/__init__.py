"""The results as tables: worded for readers, and as plain numbers for CSV files."""

from collections.abc import Iterator
from dataclasses import replace

from study_app.analysis import paper
from study_app.analysis.exhibits.exhibit import Exhibit
from study_app.analysis.exhibits.outcomes import cell_table, contrast_table, grid
from study_app.analysis.exhibits.people import flag_table, flow_table, survey_tables
from study_app.analysis.exhibits.shown import list_table, most_shown_table, place_table, position_table
from study_app.analysis.results import Results
from study_app.analysis.wording import counted, stamp
from study_app.tidy.names import CONTROL

__all__ = ["Exhibit", "exhibits"]


def exhibits(results: Results) -> dict[str, Exhibit]:
    """Return every table that has rows, by its file name."""
    label = f" ({stamp(results)})" if stamp(results) else ""
    ours = [replace(each, title=each.title + label) for each in _ours(results)]
    note = f"As the paper prints it, for its own {paper.PARTICIPANTS} participants."
    theirs = [
        grid("paper_table4", "The paper's Table 4", note, "Arm", paper.TABLE4),
        grid("paper_table5", "The paper's Table 5", note, "Recommender", paper.TABLE5),
    ]
    return {each.name: each for each in ours + theirs if each.rows}


def _ours(results: Results) -> Iterator[Exhibit]:
    people = counted(results.outcomes.participants, "participant")
    yield grid("table4", "Table 4: Answers to the questions", f"Pooled over {people}.", "Arm", results.table4)
    note = f"Pooled over {people}. Everybody judged the list of {CONTROL}, the control."
    yield grid("table5", "Table 5: Feedback on the recommendations", note, "Recommender", results.table5)
    yield flow_table(results)
    if not results.outcomes.participants:
        return
    yield cell_table("cells", "Intervals and counts", results.outcomes)
    yield contrast_table("contrasts", "Contrasts", results.outcomes.contrasts, results.interim)
    if (rest := results.without_flagged) is not None:
        yield flag_table(results)
        if rest.participants < results.outcomes.participants:
            yield cell_table("cells_without_flagged", "Intervals and counts without flagged participants", rest)
            title = "Contrasts without flagged participants"
            yield contrast_table("contrasts_without_flagged", title, rest.contrasts, results.interim)
    yield list_table(results)
    yield most_shown_table(results)
    yield place_table("positive_by_rank", "Positive feedback by rank", "Rank", results.positions.positive_by_rank)
    yield place_table("known_by_question", "Known items by question", "Question", results.positions.known_by_question)
    yield position_table(results)
    yield from survey_tables(results)
