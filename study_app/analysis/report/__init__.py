"""The report: one HTML page, and its tables and figures as files for a paper."""

from study_app.analysis.report.document import report_html, write_report

__all__ = ["report_html", "write_report"]
