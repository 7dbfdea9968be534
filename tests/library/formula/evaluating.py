"""Evaluate a formula through its compiled kernel, at points of shape (points, m)."""

import numpy as np

from optsweep import kernels
from optsweep.core.arrays import LANES, operand
from optsweep.formula.parse import parse


def compiled(text, x, with_gradient=True):
    x = np.asarray(x, float)
    count, m = x.shape
    dealt = np.resize(x, (LANES, -(-count // LANES), m))
    root, no_shift, no_parameters = parse(text, {}), np.zeros((LANES, 1, m)), np.empty((0, m))
    evaluate = kernels.evaluator(root, with_gradient)
    values, gradients = evaluate(operand(dealt), operand(no_shift), no_parameters)
    return values.ravel()[:count], gradients.reshape(-1, m)[:count] if with_gradient else None
