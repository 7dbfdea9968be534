from optsweep.methods.gd import GradientDescent


class Restart(GradientDescent):
    """Gradient descent from N independent starts, of which it returns the lowest.

    Xₖ ← opt(∇f(Xₖ)) for k = 1…N
    """

    name = "restart"
    uses_N = True
    population = True
    independent = True
