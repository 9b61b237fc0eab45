"""Draws the figures of the docs into docs/figures.

python3 docs/scripts/plots.py functions
./dev accuracy --curve 440 --on avx2 \\
  --only '^(Swish.1.|Elu.1.|Sigmoid|Tanh|Gelu(Tanh)?|Softplus.1.|Mish|Exp|sin|erf|expm1)$' > e.csv
python3 docs/scripts/plots.py errors e.csv
python3 docs/scripts/plots.py speed build/bench.json     # also prints the tables of performance.md
"""

import csv
import json
import math
import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

PEERS = ["eigen", "onednn", "torch", "onnxruntime", "xsmm"]
MATRIX_CONTENDERS = ["actmath", "eigen", "torch", "xsmm"]
Times = dict[str, dict[str, float]]  # ns per element, by workload and contender


def save(figure: Figure, name: str) -> None:
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": name})
    figure.savefig(Path(__file__).parent.parent / "figures" / f"{name}.svg", metadata={"Date": None})


def sigmoid(x: float) -> float:
    return 1 / (1 + math.exp(-x))


def draw_functions() -> None:
    functions: dict[str, Callable[[float], float]] = {
        "Swish": lambda x: x * sigmoid(x),
        "Elu": lambda x: x if x > 0 else math.expm1(x),
        "Selu": lambda x: 1.0507 * (x if x > 0 else 1.6733 * math.expm1(x)),
        "Celu, alpha = 2": lambda x: x if x > 0 else 2 * math.expm1(x / 2),
        "Gelu": lambda x: x * math.erfc(-x / math.sqrt(2)) / 2,
        "GeluTanh": lambda x: x * sigmoid(math.sqrt(8 / math.pi) * (x + 0.044715 * x**3)),
        "Sigmoid": sigmoid,
        "Tanh": math.tanh,
        "Relu": lambda x: max(x, 0),
        "PRelu and LeakyRelu, 0.25": lambda x: max(x, x / 4),
        "Softplus": lambda x: math.log1p(math.exp(x)),
        "LogSigmoid": lambda x: math.log(sigmoid(x)),
        "Mish": lambda x: x * math.tanh(math.log1p(math.exp(x))),
        "HardSwish": lambda x: x * min(max(x / 6 + 0.5, 0), 1),
        "HardSigmoid, alpha = 1/6": lambda x: min(max(x / 6 + 0.5, 0), 1),
        "Clip, -1 to 2": lambda x: min(max(x, -1), 2),
        "Softsign": lambda x: x / (1 + abs(x)),
        "Exp": math.exp,
        "Pow, e = 3": lambda x: x**3,
        "Pow, e = 0.5": lambda x: math.sqrt(x) if x > 0 else math.nan,
    }
    figure, grid = plt.subplots(4, 5, figsize=(12, 8), layout="constrained")
    xs = [i / 40 + 0.0125 for i in range(-160, 160)]
    for axes, (name, f) in zip(grid.flat, functions.items()):
        axes.plot(xs, [f(x) for x in xs], label="value")
        axes.plot(xs, [(f(x + 1e-6) - f(x - 1e-6)) / 2e-6 for x in xs], "--", label="derivative")
        axes.set(title=name, xlim=(-4, 4), ylim=(-2, 3))
        axes.grid(alpha=0.3)
    grid.flat[0].legend()
    save(figure, "functions")


def draw_errors(path: Path) -> None:
    curves = defaultdict(list)
    for row in csv.DictReader(path.read_text().splitlines()):
        curves[row["op"]].append([float(row[key]) for key in ("x", "y_error", "dx_error")])
    figure, grid = plt.subplots(3, 4, figsize=(12, 7.5), sharex=True, sharey=True, layout="constrained")
    for axes, (name, points) in zip(grid.flat, curves.items()):
        xs, values, slopes = zip(*points)
        axes.plot(xs, values, linewidth=0.8, label="value")
        axes.plot(xs, slopes, linewidth=0.8, label="derivative")
        axes.set(title=name)
    figure.supxlabel("x")
    figure.supylabel("worst error in float, ULP")
    grid.flat[0].legend()
    save(figure, "errors")


def read_times(path: Path) -> Times:
    times: Times = defaultdict(dict)
    for run in json.loads(path.read_text())["benchmarks"]:
        if run["run_type"] == "iteration":
            workload, contender = run["name"].rsplit("/", 1)
            times[workload][contender] = min(1e9 / run["items_per_second"], times[workload].get(contender, math.inf))
    return dict(sorted(times.items(), key=lambda item: sort_key(item[0])))


def sort_key(workload: str) -> tuple[str, bool, str, int, str, bool]:
    op, element, shape, direction = workload.split("/")
    return op, element != "float", element, int(shape.split(",")[0].split("x")[-1]), shape, direction != "forward"


def best_peer(row: dict[str, float]) -> str:
    """Empty where none of the peers that were built has the line."""
    return min((peer for peer in PEERS if peer in row), key=lambda peer: row[peer], default="")


def speedup(row: dict[str, float]) -> float:
    return row.get(best_peer(row), math.nan) / row["actmath"]


def ratio_cell(ratio: float) -> str:
    if math.isnan(ratio):
        return ""
    text = f"{ratio:.1f}"
    return f"**{text}**" if float(text) < 1 else text


def print_table(times: Times, workloads: list[str]) -> None:
    print("| op | type | shape | forward | no flags | best peer | ratio | backward | no flags | best peer | ratio |")
    print("| --- " * 3 + "| ---: | ---: | --- | ---: " * 2 + "|")
    for name in dict.fromkeys(workload.rsplit("/", 1)[0] for workload in workloads):
        cells = name.split("/")
        for row in (times.get(f"{name}/forward"), times.get(f"{name}/backward")):
            if row:
                time = float(f"{row['actmath']:.2g}")
                no_flags = row.get("eigen_no_flags", math.nan) / row["actmath"]
                cells += [f"{time:g}", ratio_cell(no_flags), best_peer(row), ratio_cell(speedup(row))]
            else:
                cells += [""] * 4
        print(f"| {' | '.join(cells)} |")
    print()


def draw_ratios(times: Times, workloads: list[str], name: str) -> None:
    size = (11, 1 + 0.11 * len(workloads))
    figure, pair = plt.subplots(1, 2, figsize=size, sharex=True, sharey=True, layout="constrained")
    for axes, direction in zip(pair, ("forward", "backward")):
        chosen = [workload for workload in reversed(workloads) if workload.endswith(direction)]
        ratios = [speedup(times[workload]) for workload in chosen]
        labels = [" ".join(workload.split("/")[:3]) for workload in chosen]
        axes.barh(labels, [r - 1 for r in ratios], left=1, color=["C0" if r >= 1 else "C3" for r in ratios])
        axes.set(title=direction, xscale="log", xlabel="time of the best peer / time of actmath")
        axes.set_xticks([0.25, 0.5, 1, 2, 4, 8, 16], ["0.25", "0.5", "1", "2", "4", "8", "16"])
        axes.minorticks_off()
    save(figure, name)


def draw_speed(path: Path) -> None:
    times = read_times(path)
    steps = [workload for workload in times if workload.startswith("step_")]
    ops = [workload for workload in times if not workload.startswith(("matrix", "step_"))]
    tabled = [w for w in times if w.startswith("matrix") and ("(-3)" in w or "/float/" in w)]
    for workloads, name in ((steps, "step_speed"), (ops, "speed")):
        print_table(times, workloads)
        draw_ratios(times, workloads, name)
    print_table(times, [w for w in tabled if sort_key(w)[3] in (2, 4, 8, 16, 24, 64, 512)])

    figure, pair = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
    for axes, element in zip(pair, ("float", "double")):
        chosen = [w for w in times if w.startswith(f"matrix_power(13)/{element}/") and w.endswith("forward")]
        for contender in MATRIX_CONTENDERS:
            timed = [w for w in chosen if contender in times[w] and "," not in w]
            sizes = [sort_key(workload)[3] for workload in timed]
            # X^13 takes five products, of 2 M flops an element.
            axes.plot(sizes, [10 * m / times[w][contender] for m, w in zip(sizes, timed)], ".-", label=contender)
        axes.set(title=f"X^13, {element}", xscale="log", xlabel="M", ylabel="GFLOP/s", ylim=0)
        axes.set_xticks([2**k for k in range(1, 10)], [str(2**k) for k in range(1, 10)])
        axes.minorticks_off()
    pair[0].legend()
    save(figure, "matrix_speed")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["functions"]:
            draw_functions()
        case ["errors", data]:
            draw_errors(Path(data))
        case ["speed", data]:
            draw_speed(Path(data))
        case _:
            sys.exit(__doc__)
