"""Views of a sweep's runs: what can be asked (`queries`), the answers (`models`), and one module
that computes each from a `Selection`. Those two import nothing heavier than pydantic.
"""
