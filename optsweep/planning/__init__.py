"""Turn a spec into its plan: the cells, each with its criterion and its cost."""
