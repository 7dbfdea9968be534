"""The landscapes of P. Pavanelli, Optimization through control based gradient descent (2018)."""

from optsweep.core.criterion import Criterion
from optsweep.functions.formula import Formula

quadratic = Formula(
    name="quadratic",
    summary="A bowl with its own curvature in each coordinate",
    formula="sum(a * x**2)/2",
    bounds=(-5.0, 5.0),
    minimum=0.0,
    minimizer=0.0,
    success=Criterion(distance=0.5),
    curvature="a",
    hessian="a",
    params={"a": [1.0]},
)

pavanelli = Formula(
    name="pavanelli",
    summary="The thesis's non-convex landscape, which is 0 at many points",
    # Both brackets start with x[0], as in section 2.2.2.
    formula="""
        sqrt(
            (x[0] - sin(2*x[0] + 3*x[1]) - cos(3*x[0] - 5*x[1]))**2
            + (x[0] - sin(x[0] - 2*x[1]) + cos(x[0] + 3*x[1]))**2
        )
    """,
    bounds=(-3.0, 3.0),
    minimum=0.0,
    curvature=80,
    dimensions=(2, 2),
)

ripple = Formula(
    name="ripple",
    summary="Five minima on a line: a stand-in for the function that the thesis never states",
    formula="2*(x[0] + 0.26)**2 + 0.5*(1 - cos(16*(x[0] + 0.26)))",
    bounds=(-1.0, 1.0),
    minimum=0.0,
    minimizer=-0.26,
    success=Criterion(distance=0.05),  # Its basin reaches 0.2 to either side.
    curvature=132,
    dimensions=(1, 1),
)
