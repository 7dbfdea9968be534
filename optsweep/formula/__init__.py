"""Functions as formulas: text is parsed to a graph, differentiated, and written as a kernel."""
