"""A slip gets a hint that leads the right way."""

import re

import pytest

from optsweep import SpecError, minimize
from tests.library.cells import cells


@pytest.mark.parametrize(
    ("expression", "hint"),
    [
        ("x(1)^2", "x[0] for an entry"),
        ("sum(x)/len(x)", "the number of coordinates is m"),
        ("sum(x.^2)", "leave out the dot"),
        ("sum(x .* x)", "leave out the dot"),
        ("sum(sin^2(x))", "write sin(...)^2"),
        ("sum(pi(x + 1))", "write pi*(...)"),
        ("x[1]^2 + x[2]^2", "count from 0"),
    ],
)
def test_in_an_expression(expression, hint):
    with pytest.raises(SpecError, match=re.escape(hint)):
        cells(function={"expression": expression, "bounds": [0, 1]}, m=2)


@pytest.mark.parametrize(
    ("spec", "hint"),
    [
        ({"function": "sphere"}, "did you mean 'quadratic'"),
        ({"seed": [1, 2]}, "raise runs"),
        ({"runs": "1,000"}, "without commas"),
        ({"method": {"name": "cma_es", "N": [32, 64]}, "budget": 100}, "popsize"),
        ({"method": {"name": "gd", "N": [32, 64]}}, "gd does not use N"),
        ({"grid": {"rl": 1, "optimiser": "sgd"}}, "did you mean 'optimizer'"),
    ],
)
def test_in_a_spec(spec, hint):
    with pytest.raises(SpecError, match=hint):
        cells(m=2, **spec)


def test_an_expression_of_words_and_dashes_is_no_name():
    with pytest.raises(SpecError, match="gives a vector"):
        minimize("x - 3", bounds=(0, 5), m=1)
    assert minimize("2.*sum(x)", "gd", bounds=(0, 5), m=1, steps=1).nit == 1
