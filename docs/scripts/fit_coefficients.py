"""Fits every polynomial of the library and prints include/actmath/detail/math/coefficients.hpp.

Usage: python3 docs/scripts/fit_coefficients.py | clang-format > include/actmath/detail/math/coefficients.hpp

A fit minimises the largest weighted error by Lawson's reweighted least squares. Coefficients are rounded to
their type one at a time, lowest first, and the rest are fitted again to absorb each rounding.
"""

from collections.abc import Callable
from dataclasses import dataclass

import mpmath as mp

mp.mp.prec = 480
NODES = 160
DIGITS = {"float": 24, "double": 53}
Function = Callable[[mp.mpf], mp.mpf]


@dataclass
class Fit:
    """P ~ f, or P / Q ~ f where Q, and P if it is `monic`, end in a further term with the coefficient 1.

    `weight` turns an error in f into the error of the final result, which is relative except in the fast ops.
    """

    name: str
    lane: str
    f: Function
    weight: Function
    nodes: list[mp.mpf]
    numerator_terms: int
    denominator_terms: int = 0
    monic: bool = False


def chebyshev(low: float, high: float) -> list[mp.mpf]:
    return [low + (high - low) * (1 - mp.cos(mp.pi * (i + 0.25) / (NODES - 0.5))) / 2 for i in range(NODES)]


def solve(fit: Fit) -> tuple[list[mp.mpf], list[mp.mpf], mp.mpf]:
    """Returns P, Q and the largest weighted error."""
    split = fit.numerator_terms
    values = [fit.f(x) for x in fit.nodes]
    weights = [abs(fit.weight(x)) for x in fit.nodes]
    basis = [[x**k for x in fit.nodes] for k in range(split)]
    basis += [[-v * x**k for x, v in zip(fit.nodes, values)] for k in range(fit.denominator_terms)]
    leading = int(fit.monic)
    targets = [v * x**fit.denominator_terms - leading * x**split for x, v in zip(fit.nodes, values)]
    found = [mp.mpf(0)] * len(basis)
    free = sorted(range(len(basis)), key=lambda k: k if k < split else k - split)
    emphasis = [mp.mpf(1)] * NODES

    def denominator(x: mp.mpf) -> mp.mpf:
        return mp.polyval([1] + found[split:][::-1], x)

    def errors() -> list[mp.mpf]:
        ratios = [mp.polyval([leading] + found[:split][::-1], x) / denominator(x) for x in fit.nodes]
        return [abs(w * (ratio - v)) for ratio, v, w in zip(ratios, values, weights)]

    def refit() -> None:
        scale = [e * (w / denominator(x)) ** 2 for e, w, x in zip(emphasis, weights, fit.nodes)]
        fixed = [k for k in range(len(basis)) if k not in free]
        rest = [v - mp.fsum(found[k] * basis[k][i] for k in fixed) for i, v in enumerate(targets)]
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
        found[lowest] = rounded(found[lowest], DIGITS[fit.lane])
    return found[:split], found[split:], max(errors())


def exp2(lane: str, terms: int) -> Fit:
    return Fit("kExp2", lane, lambda r: (2**r - 1) / r, lambda r: r / 2**r, chebyshev(-0.06252, 0.06252), terms)


def gaussian() -> Fit:
    """e^(-q / 2) = 1 + q G(q), where q is what an eighth of a binade leaves of a square."""
    nodes = chebyshev(-0.0867, 0.0867)
    return Fit("kGaussian", "float", lambda q: mp.expm1(-q / 2) / q, lambda q: q * mp.exp(q / 2), nodes, 3)


def expm1(lane: str, terms: int) -> Fit:
    nodes = chebyshev(-0.3467, 0.3467)
    return Fit("kExpm1", lane, lambda r: (mp.expm1(r) - r) / r**2, lambda r: r**2 / mp.expm1(r), nodes, terms)


def normal_tail(lane: str, reach: float, terms: int) -> Fit:
    def divisor(a: mp.mpf) -> mp.mpf:
        return mp.exp(-a * a / 2) / mp.ncdf(-a)

    def f(a: mp.mpf) -> mp.mpf:
        return rounded(mp.sqrt(mp.pi / 2), 53) - (divisor(a) - 2) / (2 * a)

    nodes = [3 * t / (1 - t) for t in chebyshev(0, reach / (reach + 3))]
    return Fit("kNormalTail", lane, f, lambda a: 2 * a / divisor(a), nodes, terms, terms + 1, monic=True)


def atanh_ratio(q: mp.mpf) -> mp.mpf:
    return 2 * mp.atanh(mp.sqrt(q)) / mp.sqrt(q)


def log1p(lane: str, terms: int) -> Fit:
    return Fit("kLog1p", lane, lambda q: (atanh_ratio(q) - 2) / q, lambda q: q / 2, chebyshev(0, 0.1112), terms)


def fast_gelu() -> list[Fit]:
    """Phi(-a) = ((6 - a) P(a))^8, and Gelu's derivative at -a is that times R(a)."""
    nodes = chebyshev(0, 5.25)

    def root(a: mp.mpf) -> mp.mpf:
        return mp.ncdf(-a) ** 0.125 / (6 - a)

    return [
        Fit("kFastTail", "float", root, lambda a: 8 * mp.ncdf(-a) / root(a) * max(a, 0.25), nodes, 5),
        Fit("kFastSlope", "float", lambda a: 1 - a * mp.npdf(a) / mp.ncdf(-a), lambda a: mp.ncdf(-a), nodes, 6),
    ]


def fast_tanh() -> Fit:
    nodes = [x * x for x in chebyshev(0, 7)]
    return Fit("kFastTanh", "float", lambda q: mp.tanh(mp.sqrt(q)) / mp.sqrt(q), mp.sqrt, nodes, 4, 3)


def tanh_nodes() -> tuple[mp.mpf, list[mp.mpf]]:
    """A step of 21 bits, whose products with 0 to 7 are exact, and tanh of those.

    Around 1.237, the last node reaches to where tanh rounds to 1, and has the float just below 1. Of those steps, it is
    the one whose values are nearest to floats, without a fall from one node to the next.
    """

    def error(step: mp.mpf) -> mp.mpf:
        return max(abs(mp.tanh(j * step) - rounded(mp.tanh(j * step), 24)) for j in range(1, 8))

    def from_node(step: mp.mpf, j: int, side: int) -> mp.mpf:
        return rounded(mp.tanh(mp.atanh(rounded(mp.tanh(j * step), 24)) + side * step / 2), 24)

    def rises(step: mp.mpf) -> bool:
        return all(from_node(step, j, 1) <= from_node(step, j + 1, -1) for j in range(7))

    first = int(1.234 * 2**20)
    step = min(filter(rises, (mp.mpf(k) / 2**20 for k in range(first, first + 6000))), key=error)
    return step, [rounded(mp.tanh(j * step), 24) for j in range(8)]


def coth() -> Fit:
    """r coth(r) = 1 + r^2 C(r^2), for half a step of tanh_nodes."""

    def product(q: mp.mpf) -> mp.mpf:
        return mp.sqrt(q) * mp.coth(mp.sqrt(q))

    return Fit("kCoth", "float", lambda q: (product(q) - 1) / q, lambda q: q / product(q), chebyshev(0, 0.62**2), 3)


def sine_and_cosine(lane: str, terms: int) -> list[Fit]:
    """sin(r) = r + r^3 S(r^2) and cos(r) = 1 + r^2 C(r^2), a little beyond pi / 4."""
    nodes = chebyshev(0, 0.795**2)

    def sine_ratio(q: mp.mpf) -> mp.mpf:
        return mp.sin(mp.sqrt(q)) / mp.sqrt(q)

    def cosine(q: mp.mpf) -> mp.mpf:
        return mp.cos(mp.sqrt(q))

    return [
        Fit("kSine", lane, lambda q: (sine_ratio(q) - 1) / q, lambda q: q / sine_ratio(q), nodes, terms),
        Fit("kCosine", lane, lambda q: (cosine(q) - 1) / q, lambda q: q / cosine(q), nodes, terms + 1),
    ]


def erf(lane: str, terms: int) -> Fit:
    return Fit("kErf", lane, lambda q: mp.erf(mp.sqrt(q)) / mp.sqrt(q) - 1, lambda _: 1, chebyshev(0, 1), terms)


SQUARES = chebyshev(0, 0.02944)  # s^2 for s = (m - 1) / (m + 1) and m in [sqrt(1/2), sqrt(2)]
FITS = [
    exp2("float", 3),
    gaussian(),
    expm1("float", 5),
    normal_tail("float", 15, 3),
    Fit("kAtanhTail", "float", lambda q: (atanh_ratio(q) / 2 - 1) / q, lambda q: q, chebyshev(0, 2**-10), 2),
    Fit("kExpOfTwice", "float", lambda r: mp.expm1(2 * r) / r, lambda r: r, chebyshev(-0.022, 0.022), 4),
    log1p("float", 4),
    *sine_and_cosine("float", 3),
    erf("float", 7),
    coth(),
    *fast_gelu(),
    fast_tanh(),
    exp2("double", 7),
    expm1("double", 10),
    normal_tail("double", 39, 9),
    Fit("kLogTail", "double", lambda q: (atanh_ratio(q) - 2 - 2 * q / 3) / q**2, lambda q: q**2 / 2, SQUARES, 8),
    log1p("double", 10),
    *sine_and_cosine("double", 6),
    erf("double", 12),
]


def rounded(value: mp.mpf, bits: int) -> mp.mpf:
    with mp.workprec(bits):
        return +value


def without_eighths(value: mp.mpf, j: int) -> mp.mpf:
    """The number whose bits are those of `value`, less j/8 of a binade."""
    fraction, exponent = mp.frexp(value)
    rest = 2 * fraction - mp.mpf(j) / 8
    return mp.ldexp(rest, exponent - 1) if rest >= 1 else mp.ldexp(rest + 1, exponent - 2)


def eighth_powers(lane: str) -> list[mp.mpf]:
    return [without_eighths(rounded(2 ** (mp.mpf(j) / 8), DIGITS[lane]), j) for j in range(8)]


def eighths() -> dict[str, list[mp.mpf]]:
    """The tables of the float power, each in a high and a low part. Entry j is for j / 8."""
    half_ln2 = rounded(mp.ln2 / 2, 12)  # its product with any multiple of 1/8 up to 512 is exact
    logs = [mp.log(1 + mp.mpf(j) / 8) / 2 - j * mp.ln2 / 16 for j in range(8)]
    powers = [2 ** (mp.mpf(j) / 8) for j in range(8)]
    log_highs = [mp.nint(value * 2**16) / 2**16 for value in logs]
    return {
        "kHalfLn2": [half_ln2, rounded(mp.ln2 / 2 - half_ln2, 24)],
        "kHalfLogHigh": log_highs,
        "kHalfLogLow": [rounded(value - high, 24) for value, high in zip(logs, log_highs)],
        "kPow2High": [rounded(value, 24) for value in powers],
        "kPow2Low": [rounded(value - rounded(value, 24), 24) for value in powers],
    }


def half_pi(lane: str) -> list[mp.mpf]:
    parts: list[mp.mpf] = []
    for _ in range(3):
        parts.append(rounded(mp.pi / 2 - mp.fsum(parts), DIGITS[lane]))
    return parts


def two_over_pi_bits() -> str:
    """Two words of zeros, then enough of the fraction for the largest double."""
    words = 39
    with mp.workprec(32 * words):
        bits = int(mp.floor(2 / mp.pi * mp.mpf(2) ** (32 * (words - 2))))
    listed = ", ".join(f"0x{bits >> 32 * k & 0xFFFFFFFF:08x}" for k in reversed(range(words)))
    return f"static constexpr std::uint32_t kTwoOverPiBits[] = {{{listed}}};"


def table(name: str, lane: str, coefficients: list[mp.mpf]) -> str:
    def literal(value: mp.mpf) -> str:
        digits, exponent = float(value).hex().split("p")
        return f"{digits.rstrip('0').rstrip('.')}p{exponent}{'f' if lane == 'float' else ''}"

    return f"static constexpr {lane} {name}[] = {{{', '.join(map(literal, coefficients))}}};"


def monic_exp2() -> tuple[list[mp.mpf], list[mp.mpf]]:
    """2^r = (r^3 + P(r)) / P(0), and the table of eighth_powers with that divisor in it.

    Of the constant terms nearby, it takes the one that leaves the entries nearest to floats.
    """
    nodes = chebyshev(-0.06252, 0.06252)

    def entries(scale: mp.mpf) -> list[mp.mpf]:
        return [2 ** (mp.mpf(j) / 8) / scale for j in range(8)]

    def error(scale: mp.mpf) -> mp.mpf:
        return max(abs(rounded(entry, 24) / entry - 1) for entry in entries(scale))

    best = rounded(1 / solve(exp2("float", 3))[0][2], 24)
    scale = min((best + k * mp.mpf(2) ** -19 for k in range(-8000, 8000)), key=error)
    fit = Fit("", "float", lambda r: scale * (2**r - 1) / r, lambda r: r / 2**r, nodes, 2, monic=True)
    return [scale, *solve(fit)[0]], [without_eighths(rounded(entry, 24), j) for j, entry in enumerate(entries(scale))]


def main() -> None:
    print(
        "// Written by docs/scripts/fit_coefficients.py. Lowest degree first; the identities stand where they are used."
    )
    print('#pragma once\n\n#include "../base/config.hpp"\n\nACTMATH_BEGIN_DETAIL\n')
    print("template <class T>\nstruct Coefficients;")
    for lane in DIGITS:
        print(f"\ntemplate <>\nstruct ACTMATH_HIDDEN Coefficients<{lane}> {{")
        for fit in (fit for fit in FITS if fit.lane == lane):
            numerator, denominator, error = solve(fit)
            print(f"// Error 2^{float(mp.log(error, 2)):.1f}")
            print(table(fit.name, lane, numerator))
            if denominator:
                print(table(fit.name + "Divisor", lane, denominator))
        print("// The bits of 2^(j/8), less j/8 of a binade")
        print(table("kEighthPowers", lane, eighth_powers(lane)))
        print("// pi / 2, in three parts")
        print(table("kHalfPi", lane, half_pi(lane)))
        if lane == "double":
            print("// The bits of 2 / pi, after 64 zeros")
            print(two_over_pi_bits())
        else:
            cubic, powers = monic_exp2()
            print("// A monic cubic that is about 18 * 2^r, and kEighthPowers over its constant term")
            print(table("kMonicExp2", lane, cubic))
            print(table("kScaledEighthPowers", lane, powers))
            step, values = tanh_nodes()
            print("// The distance between the nodes of tanh, and its values there")
            print(table("kTanhStep", lane, [step]))
            print(table("kTanhAtNodes", lane, values))
            print("// Exact values, in two parts")
            for name, values in eighths().items():
                print(table(name, lane, values))
        print("};")
    print("\nACTMATH_END_DETAIL")


if __name__ == "__main__":
    main()
