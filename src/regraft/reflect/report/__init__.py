"""A run or a graph, as text, JSON and HTML."""
