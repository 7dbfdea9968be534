"""The textbook benchmark functions.

Their optimum is shifted at random by default: at the centre of the box, a method that averages its
particles would find it for free.
"""

from functools import partial

from optsweep.core import limits
from optsweep.core.criterion import Criterion
from optsweep.functions.formula import Formula

#: On each of them, every point within 0.5 of the minimizer lies in its basin.
benchmark = partial(
    Formula, shift="random", minimum=0.0, minimizer=0.0, success=Criterion(distance=0.5)
)


ackley = benchmark(
    name="ackley",
    summary="A funnel under fine ripples, nearly flat far away",
    formula="20 + e - 20*exp(-0.2*sqrt(mean(x**2))) - exp(mean(cos(2*pi*x)))",
    bounds=(-32.768, 32.768),
    curvature="110 / m",
)

rastrigin = benchmark(
    name="rastrigin",
    summary="A bowl under a lattice of deep local minima",
    formula="A*m + sum(x**2 - A*cos(2*pi*x))",
    bounds=(-5.12, 5.12),
    curvature="max(400, 40 * A)",
    params={"A": 10.0},
)

rosenbrock = benchmark(
    name="rosenbrock",
    summary="A narrow, curved valley",
    formula="sum(100*(x[1:] - x[:-1]**2)**2 + (x[:-1] - 1)**2)",
    bounds=(-5.0, 10.0),
    curvature=3e5,
    minimizer=1.0,
    dimensions=(2, limits.DIMENSION),
)

griewank = benchmark(
    name="griewank",
    summary="A wide bowl under ripples that couple the coordinates",
    formula="1 + sum(x**2)/4000 - prod(cos(x/sqrt(i)))",
    bounds=(-600.0, 600.0),
    curvature=1,
)

levy = benchmark(
    name="levy",
    summary="Ripples that grow with the distance from the minimum",
    # With w = 1 + (x − 1)/4, and sin²(πw + c) = sin²(π(w − 1) + c).
    formula="""
        sin(pi*((x[0] - 1)/4))**2
        + sum(((x[:-1] - 1)/4)**2 * (1 + 10*sin(pi*((x[:-1] - 1)/4) + 1)**2))
        + ((x[-1] - 1)/4)**2 * (1 + sin(2*pi*((x[-1] - 1)/4))**2)
    """,
    bounds=(-10.0, 10.0),
    curvature=300,
    minimizer=1.0,
)

salomon = benchmark(
    name="salomon",
    summary="Concentric ridges around the minimum",
    formula="1 - cos(2*pi*norm(x)) + 0.1*norm(x)",
    bounds=(-100.0, 100.0),
    curvature=40,
)

styblinski_tang = benchmark(
    name="styblinski_tang",
    summary="Two wells in each coordinate, one a little deeper",
    formula="sum(x**4 - 16*x**2 + 5*x)/2",
    bounds=(-5.0, 5.0),
    curvature=900,
    minimum="-39.16616570377141*m",
    minimizer=-2.903534027771177,
)

schwefel = benchmark(
    name="schwefel",
    summary="Deep minima far from each other, with no funnel to follow",
    # Unclipped, it falls without bound outside its box, and a shift would uncover lower minima.
    formula="""
        sum(
            418.9828872724337 - clip(x, -500, 500)*sin(sqrt(abs(clip(x, -500, 500))))
            + (x - clip(x, -500, 500))**2/100
        )
    """,
    bounds=(-500.0, 500.0),
    curvature=0.3,
    minimizer=420.96874635998205,
)
