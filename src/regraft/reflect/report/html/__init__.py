"""A graph, or a run, as one HTML file that works offline."""
