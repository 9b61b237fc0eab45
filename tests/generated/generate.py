"""Prints a program that checks the formulas with the seeds FIRST to LAST.

The formulas branch, and are full of look-alikes: copies of a part with another input, function or constant, or with
no change at all, which have a name or have none. Some have reductions.
"""

import random
import sys
from dataclasses import dataclass, replace

CONSTANTS = ["0.25", "0.5", "0.75", "1.25"]

# The forms in a family take the same arguments. Each keeps them within its domain, and its result moderate.
FAMILIES = [
    ["({0} + {1})", "({0} - {1})", "({0} * {1})"],
    [
        "({0} + {1})",
        "({0} * {1})",
        "minimum({0}, {1})",
        "maximum({0}, {1})",
        "({0} / (1 + abs({1})))",
        "straight_through({0}, {1})",
    ],
    ["({0} + {c})", "({c} - {0})", "({0} * {c})", "softplus({c}, {0})", "rsqrt(abs({0}) + {c})"],
    ["tanh({0})", "sigmoid({0})", "sin({0})", "cos({0})", "log1p(abs({0}))", "(-{0})", "stop_gradient({0})"],
    ["fma({0}, {1}, {2})", "select({0} > {c}, {1}, {2})"],
    [
        "nested([](auto p) {{ return tanh(p * {c}) + p; }}, {0})",
        "nested([](auto p, auto q) {{ const auto r = sin(p + {c}); return r * q - r; }}, {0}, x0)",
        "nested([](auto p, auto q) {{ return p * (p + q); }}, x0, {0})",
    ],
    ["sum({0} * 0.125)", "mean({0})", "amax({0})", "log_sum_exp({0})"],
    ["amax(mean({0}))", "sum(amax({0}) * 0.03125)", "log_sum_exp(mean({0}))", "(mean({0}) * amax(constant({c}, x0)))"],
]
REDUCTIONS = len(FAMILIES) - 2  # the first family that reduces; the second reduces row values and constants
WEIGHTS = [6, 3, 4, 5, 1, 1, 0, 0]
REDUCING_WEIGHTS = [6, 4, 2, 3, 3, 1, 7, 2]
CROWD_WEIGHTS = {2: [1, 0, 0, 1, 0, 0, 0, 0], 1: [1, 0, 0, 0, 0, 0, 0, 0]}  # by the depth that is left


@dataclass(frozen=True)
class Step:
    family: int
    form: str
    constant: str
    arguments: tuple["Step | str", ...]


# A string is the name of an input or of a value.
Expression = Step | str


def text(expression: Expression) -> str:
    if isinstance(expression, str):
        return expression
    return expression.form.format(*map(text, expression.arguments), c=expression.constant)


class Formula:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        # A crowd is one plain part in many variants, which gives the most pairs that could be confused.
        self.is_crowd = seed % 3 == 0
        self.reduces = seed % 6 in (1, 4)
        self.inputs = [f"x{k}" for k in range(self.random.randint(3 if self.is_crowd else 1, 5))]
        self.named: dict[str, Expression] = {}
        self.parts: list[Expression] = []
        while not self.draw(1 + seed % 2):
            self.named, self.parts = {}, []

    def draw(self, outputs: int) -> bool:
        """Returns whether the formula is within the limits, even if no value is shared."""
        for _ in range(1 if self.is_crowd else self.random.randint(1, 2)):
            part = self.tree(3 if self.reduces else 2)
            change = 0.5 if self.is_crowd else self.random.choice([0, 0, 0.2, 0.5])
            count = 11 if self.is_crowd else self.random.randint(1, 2)
            for variant in [part] + [self.look_alike(part, change) for _ in range(count)]:
                self.parts.append(self.name(variant) if self.random.random() < 0.6 else variant)
        uses = self.parts + [self.random.choice([*self.named, *self.inputs])]
        self.random.shuffle(uses)
        cut = self.random.randint(1, len(uses) - 1)
        self.outputs = [self.joined(uses)] if outputs == 1 else [self.joined(uses[:cut]), self.joined(uses[cut:])]
        steps = [step for output in self.outputs for step in self.steps_of(output)]
        reductions = sum(max(step.family - REDUCTIONS + 1, 0) for step in steps)
        return not self.reduces or (0 < reductions <= 8 and sum(step.form.count("(") for step in steps) < 40)

    def steps_of(self, expression: Expression) -> list[Step]:
        if isinstance(expression, str):
            return self.steps_of(self.named[expression]) if expression in self.named else []
        return [expression] + [step for argument in expression.arguments for step in self.steps_of(argument)]

    def is_row_value(self, expression: Expression) -> bool:
        if isinstance(expression, str):
            return expression in self.named and self.is_row_value(self.named[expression])
        if expression.family >= REDUCTIONS:
            return True
        return "x0" not in expression.form and all(map(self.is_row_value, expression.arguments))

    def name(self, expression: Expression) -> str:
        name = f"v{len(self.named)}"
        self.named[name] = expression
        return name

    def leaf(self) -> str:
        takes_name = self.named and not self.is_crowd and self.random.random() < 0.3
        return self.random.choice([*self.named] if takes_name else self.inputs)

    def tree(self, depth: int) -> Step:
        weights = CROWD_WEIGHTS[depth] if self.is_crowd else REDUCING_WEIGHTS if self.reduces else WEIGHTS
        family = self.random.choices(range(len(FAMILIES)), weights)[0]
        form = self.random.choice(FAMILIES[family])
        count = sum(f"{{{k}}}" in form for k in range(3))
        deep = self.random.randrange(count) if depth > 1 else None
        branches = [k == deep or (depth > 1 and self.random.random() < 0.2) for k in range(count)]
        arguments = [self.tree(depth - 1) if branch else self.leaf() for branch in branches]
        return Step(family, form, self.random.choice(CONSTANTS), tuple(arguments))

    def look_alike(self, expression: Expression, change: float) -> Expression:
        """Each input and function is drawn again with the chance `change`."""
        if isinstance(expression, str):
            return self.leaf() if self.random.random() < change else expression
        arguments = tuple(self.look_alike(argument, change) for argument in expression.arguments)
        form = self.random.choice(FAMILIES[expression.family]) if self.random.random() < change else expression.form
        constant = self.random.choice(CONSTANTS) if self.random.random() < 0.6 else expression.constant
        return replace(expression, form=form, constant=constant, arguments=arguments)

    def joined(self, parts: list[Expression]) -> Expression:
        if len(parts) == 1:
            return parts[0]
        cut = self.random.randint(1, len(parts) - 1)
        return Step(0, self.random.choice(FAMILIES[0]), "", (self.joined(parts[:cut]), self.joined(parts[cut:])))

    def source(self) -> str:
        lines = [f"[]({', '.join(f'auto {name}' for name in self.inputs)}) {{"]
        lines += [f"    const auto {name} = {text(value)};" for name, value in self.named.items()]
        results = ", ".join(map(text, self.outputs))
        lines.append(f"    return {results};" if len(self.outputs) == 1 else f"    return std::tuple{{{results}}};")
        return "\n".join(lines) + "\n  }"


def main(first: int, last: int) -> None:
    print('#include "check.hpp"\n')
    print("// NOLINTBEGIN(performance-unnecessary-value-param): formulas take `auto`, and the reference passes rows")
    print("int main() {\n  using test::check, test::constant, test::nested, test::softplus;\n  bool all = true;")
    for seed in range(first, last + 1):
        formula = Formula(seed)
        counts = f"{len(formula.inputs)}, {len(formula.outputs)}"
        row_values = sum(formula.is_row_value(output) << k for k, output in enumerate(formula.outputs))
        print(f"  all &= check<{counts}>({seed}, {row_values}, {formula.source()});")
    print("  return all ? 0 : 1;\n}\n// NOLINTEND(performance-unnecessary-value-param)")


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]))
