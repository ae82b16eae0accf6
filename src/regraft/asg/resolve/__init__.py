"""The facts of all files in, nodes, edges and references out."""
