"""The report: its words, tables and figures, as one page and as files for a paper."""
