"""Fits every polynomial of the library and prints include/actmath/detail/math/coefficients.hpp.

Usage: python3 docs/scripts/fit_coefficients.py | clang-format > include/actmath/detail/math/coefficients.hpp

A fit minimises the largest weighted error by Lawson's reweighted least squares. Coefficients are rounded to
their type one at a time, lowest first, and the rest are fitted again to absorb each rounding.
"""

from collections.abc import Callable
from dataclasses import dataclass

import mpmath as mp

mp.mp.prec = 320
NODES = 160
DIGITS = {"float": 24, "double": 53}
Function = Callable[[mp.mpf], mp.mpf]


@dataclass
class Fit:
    """P / Q ~ f with Q(0) = 1. `weight` turns an error in f into the relative error of the final result."""

    name: str
    lane: str
    f: Function
    weight: Function
    nodes: list[mp.mpf]
    numerator_terms: int
    denominator_terms: int = 1


def chebyshev(low: float, high: float) -> list[mp.mpf]:
    return [low + (high - low) * (1 - mp.cos(mp.pi * (i + 0.25) / (NODES - 0.5))) / 2 for i in range(NODES)]


def solve(fit: Fit) -> tuple[list[mp.mpf], list[mp.mpf], mp.mpf]:
    """Returns P, Q and the largest weighted error."""
    split = fit.numerator_terms
    values = [fit.f(x) for x in fit.nodes]
    weights = [abs(fit.weight(x)) for x in fit.nodes]
    basis = [[x**k for x in fit.nodes] for k in range(split)]
    basis += [[-v * x**k for x, v in zip(fit.nodes, values)] for k in range(1, fit.denominator_terms)]
    found = [mp.mpf(0)] * len(basis)
    free = sorted(range(len(basis)), key=lambda k: k if k < split else k - split + 1)
    emphasis = [mp.mpf(1)] * NODES

    def denominator(x: mp.mpf) -> mp.mpf:
        return mp.polyval(found[split:][::-1] + [1], x)

    def errors() -> list[mp.mpf]:
        ratios = [mp.polyval(found[:split][::-1], x) / denominator(x) for x in fit.nodes]
        return [abs(w * (ratio - v)) for ratio, v, w in zip(ratios, values, weights)]

    def refit() -> None:
        scale = [e * (w / denominator(x)) ** 2 for e, w, x in zip(emphasis, weights, fit.nodes)]
        fixed = [k for k in range(len(basis)) if k not in free]
        rest = [v - mp.fsum(found[k] * basis[k][i] for k in fixed) for i, v in enumerate(values)]
        scaled = [[s * b for s, b in zip(scale, basis[k])] for k in free]
        normal = mp.matrix([[mp.fdot(row, basis[k]) for k in free] for row in scaled])
        for k, value in zip(free, mp.lu_solve(normal, [mp.fdot(row, rest) for row in scaled])):
            found[k] = value

    for _ in range(6):
        refit()
    while free:
        for _ in range(30 if len(free) == len(basis) else 5):
            refit()
            emphasis[:] = [e * error for e, error in zip(emphasis, errors())]
            top = max(emphasis)
            emphasis[:] = [e / top + mp.mpf(2) ** -40 for e in emphasis]
        lowest = free.pop(0)
        with mp.workprec(DIGITS[fit.lane]):
            found[lowest] = +found[lowest]
    return found[:split], [mp.mpf(1)] + found[split:], max(errors())


def exp2(name: str, lane: str, terms: int) -> Fit:
    return Fit(name, lane, lambda r: (2**r - 1) / r, lambda r: r / 2**r, chebyshev(-0.5001, 0.5001), terms)


def expm1(lane: str, terms: int) -> Fit:
    nodes = chebyshev(-0.3467, 0.3467)
    return Fit("kExpm1", lane, lambda r: (mp.expm1(r) - r) / r**2, lambda r: r**2 / mp.expm1(r), nodes, terms)


def normal_tail(lane: str, reach: float, terms: int) -> Fit:
    def divisor(a: mp.mpf) -> mp.mpf:
        return mp.exp(-a * a / 2) / mp.ncdf(-a)

    def f(a: mp.mpf) -> mp.mpf:
        return mp.sqrt(2 * mp.pi) - (divisor(a) - 2) / a

    nodes = [3 * t / (1 - t) for t in chebyshev(0, reach / (reach + 3))]
    return Fit("kNormalTail", lane, f, lambda a: a / divisor(a), nodes, terms, terms + 1)


def atanh_ratio(q: mp.mpf) -> mp.mpf:
    return 2 * mp.atanh(mp.sqrt(q)) / mp.sqrt(q)


SQUARES = chebyshev(0, 0.02944)  # s^2 for s = (m - 1) / (m + 1) and m in [sqrt(1/2), sqrt(2)]
FITS = [
    exp2("kExp2", "float", 6),
    exp2("kExp2Coarse", "float", 5),
    expm1("float", 5),
    normal_tail("float", 15, 4),
    exp2("kExp2", "double", 11),
    exp2("kExp2Coarse", "double", 10),
    expm1("double", 10),
    normal_tail("double", 39, 9),
    exp2("kExp2ForFloat", "double", 6),
    Fit("kLog2ForFloat", "double", lambda q: atanh_ratio(q) / mp.ln2, lambda _: mp.ln2 / 2, SQUARES, 5),
    Fit("kLogTail", "double", lambda q: (atanh_ratio(q) - 2 - 2 * q / 3) / q**2, lambda q: q**2 / 2, SQUARES, 8),
]


def table(name: str, lane: str, coefficients: list[mp.mpf]) -> str:
    def literal(value: mp.mpf) -> str:
        digits, exponent = float(value).hex().split("p")
        return f"{digits.rstrip('0').rstrip('.')}p{exponent}{'f' if lane == 'float' else ''}"

    return f"static constexpr {lane} {name}[] = {{{', '.join(map(literal, coefficients))}}};"


def main() -> None:
    print("// Written by docs/scripts/fit_coefficients.py. Lowest degree first; the identities stand where they are used.")
    print('#pragma once\n\n#include "../config.hpp"\n\nACTMATH_BEGIN_DETAIL\n\ntemplate <class T>\nstruct Coefficients;')
    for lane in DIGITS:
        print(f"\ntemplate <>\nstruct Coefficients<{lane}> {{")
        for fit in (fit for fit in FITS if fit.lane == lane):
            numerator, denominator, error = solve(fit)
            print(f"// Relative error 2^{float(mp.log(error, 2)):.1f}")
            print(table(fit.name, lane, numerator))
            if len(denominator) > 1:
                print(table(fit.name + "Divisor", lane, denominator))
        print("};")
    print("\nACTMATH_END_DETAIL")


if __name__ == "__main__":
    main()
