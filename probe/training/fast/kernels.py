"""Loops that read a weight matrix once, where BLAS would first copy it or pass over it again."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba
import numpy as np


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    # Sums may be reordered, so that they use vector instructions. NaN still spreads as usual.
    jit = partial(numba.njit, fastmath={"reassoc", "contract"}, error_model="numpy")
    try:
        return jit(cache=True)(function)
    except RuntimeError:  # there is nowhere to write the cache
        return jit()(function)


@compiled
def affine(inputs: np.ndarray, weight: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """`inputs @ weight.T + bias`, for a few rows of inputs."""
    outputs = np.empty((len(inputs), len(weight)), weight.dtype)
    for row in range(len(weight)):
        for step in range(len(inputs)):
            total = bias[row]
            for column in range(weight.shape[1]):
                total += weight[row, column] * inputs[step, column]
            outputs[step, row] = total
    return outputs


@compiled
def adam(
    weight: np.ndarray,  # [rows, columns]
    mean: np.ndarray,
    square: np.ndarray,
    left: np.ndarray,  # [steps, rows]
    right: np.ndarray,  # [steps, columns]
    constants: np.ndarray,
) -> None:
    """Adam with L2 decay, in place, on the gradient `left.T @ right`, which is never stored."""
    decay, mean_rate, square_rate = constants[0], constants[1], constants[2]
    step_size, epsilon = constants[3], constants[4]
    gradient = np.empty(weight.shape[1], weight.dtype)
    for row in range(len(weight)):
        for column in range(len(gradient)):
            gradient[column] = decay * weight[row, column]
        for step in range(len(left)):
            factor = left[step, row]
            for column in range(len(gradient)):
                gradient[column] += factor * right[step, column]
        w, m, v = weight[row], mean[row], square[row]
        for column in range(len(gradient)):
            g = gradient[column]
            m[column] += mean_rate * (g - m[column])
            v[column] += square_rate * (g * g - v[column])
            w[column] -= step_size * m[column] / (np.sqrt(v[column]) + epsilon)
