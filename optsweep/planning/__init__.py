"""Turn a spec into its plan: the cells, each with its criterion and its cost.

`plan.plan` resolves the methods and functions, combines their axes, and has a `placing.Placer` make
the cell at each point. The spec's question, from `questions`, says what is to be done with those.
"""
