"""A graph, or a run, as one HTML file that works offline."""

from regraft.reflect.report.html.pages import graph_page, run_page

__all__ = ["graph_page", "run_page"]
