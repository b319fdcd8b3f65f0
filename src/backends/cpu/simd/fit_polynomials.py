"""Prints the coefficients that the vector functions use. Run it with benchmarks/peers/run."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Fit:
    """A polynomial for `target`, in which an error of `scale` is an error of 100% in the function's result."""

    name: str
    terms: int
    low: float
    high: float
    target: Callable[[float], float]
    scale: Callable[[float], float]


def odd_series(name: str, terms: int, high: float, function: Callable[[float], float]) -> Fit:
    """function(x) = x + x^3 P(x^2)"""

    def ratio(square: float) -> float:
        return function(math.sqrt(square)) / math.sqrt(square)

    return Fit(name, terms, 1e-5, high**2, lambda z: (ratio(z) - 1) / z, lambda z: ratio(z) / z)


def series(name: str, terms: int, low: float, high: float, function: Callable[[float], float]) -> Fit:
    """function(x) = x + x^2 P(x)"""
    return Fit(name, terms, low, high, lambda x: (function(x) - x) / x**2, lambda x: abs(function(x)) / x**2)


def erf_exponent(a: float) -> float:
    """erf(a) = -expm1(-a - a P(a))"""
    return -math.log(math.erfc(a)) / a - 1


def normal_tail(name: str, terms: int, high: float, width: float, slope: float, knee: float) -> Fit:
    """erfc(a width) = exp(-(a width)^2) / (1 + slope a + w P(w)), where w = a / (a + knee)"""

    def divisor(w: float) -> float:
        a = knee * w / (1 - w)
        return math.exp(-((a * width) ** 2)) / math.erfc(a * width)

    def target(w: float) -> float:
        return (divisor(w) - 1 - float(np.float32(slope)) * knee * w / (1 - w)) / w

    return Fit(name, terms, 1e-5, high / (high + knee), target, lambda w: divisor(w) / w)


FITS = [
    series("expm1", 5, -0.3467, 0.3467, math.expm1),
    Fit("exp2", 5, -0.5, 0.5, lambda x: (2**x - 1) / x, lambda x: 2**x / abs(x)),
    series("log1p", 8, math.sqrt(0.5) - 1, math.sqrt(2) - 1, math.log1p),
    odd_series("sin", 4, 1.58, math.sin),
    odd_series("tan", 6, 0.79, math.tan),
    odd_series("asin", 5, 0.5, math.asin),
    odd_series("atan", 8, 1, math.atan),
    Fit("erf", 8, 1e-4, 4, erf_exponent, lambda a: math.erf(a) / (a * math.erfc(a))),
    normal_tail("erfc", 9, 9.1, 1, 1.7724539, 1.5),
    normal_tail("gelu", 9, 12.9, math.sqrt(0.5), 1.2533141, 3),
]


def solve(fit: Fit) -> tuple[list[float], float]:
    """Near-minimax by Lawson's reweighting. Each coefficient is rounded to float32 before the later ones are fitted."""
    x = fit.low + (fit.high - fit.low) * (1 - np.cos(np.linspace(0, math.pi, 1000))) / 2
    scale = np.array([fit.scale(point) for point in x])
    residual = np.array([fit.target(point) for point in x]) / scale
    basis = np.vander(x, fit.terms, increasing=True) / scale[:, None]
    weights = np.ones_like(x)
    coefficients = []
    for term in range(fit.terms):
        for _ in range(30):
            root = np.sqrt(weights)
            solution = np.linalg.lstsq(basis[:, term:] * root[:, None], residual * root)[0]
            weights = weights * np.abs(basis[:, term:] @ solution - residual) + 1e-30
            weights /= weights.sum()
        coefficients.append(float(np.float32(solution[0])))
        residual = residual - coefficients[-1] * basis[:, term]
    return coefficients, float(np.abs(residual).max())


if __name__ == "__main__":
    for each in FITS:
        found, error = solve(each)
        print(f"{each.name}, relative error {error:.1e}:", ", ".join(f"{np.float32(c)!s}F" for c in found))
