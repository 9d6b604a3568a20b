"""Error against seconds of the default method on the published forward problems, beside the published runs.

It reads FOLDER/NAME.h5 for each inputs/NAME.toml, and first solves those that are not there. Each
FOLDER/LABEL.txt is drawn too: another program's run on the rogue wave, as rows of seconds, iterations
and error.
Usage: ./dev exec python benchmarks/time_to_accuracy.py FOLDER
"""

import argparse
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

import numpy as np
from launch import INPUTS, ROOT, print_table, solve
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nlpinn_post import Run, load

PANELS = {
    "Nonlocal waves": ["nls_rogue_wave", "dnls_periodic_wave", "nls2d_breather"],
    "Time-fractional equations": [
        "diffusion1d",
        "diffusion2d",
        "diffusion3d",
        "allen_cahn1d",
        "allen_cahn2d",
    ],
}
# Seconds on an 8-core Xeon 4110 and relative L2 error, from Peng and Chen, arXiv:2312.13629.
PUBLISHED = {
    ("nls_rogue_wave", "q"): (969, 9.49e-3),
    ("dnls_periodic_wave", "q"): (875, 6.46e-4),
    ("nls2d_breather", "q"): (1561, 6.42e-4),
    ("nls2d_breather", "r"): (1561, 2.32e-3),
}


def curve(run: Run, field: str) -> tuple[np.ndarray, np.ndarray]:
    """Seconds and errors: on a sample of points while it trained, and on output.grid at the end."""
    history = run.history
    errors = np.array([*history[f"error.{field}"].values, run.fields[field].error], dtype=float)
    return np.append(history.seconds, run.seconds), errors


def draw(panel: Axes, runs: dict[str, Run]) -> None:
    for name, run in runs.items():
        for field in run.fields:
            label = name if len(run.fields) == 1 else f"{name}, {field}"
            (line,) = panel.loglog(*curve(run, field), label=label, marker="o", markevery=[-1], markersize=4)
            if (name, field) in PUBLISHED:
                panel.plot(*PUBLISHED[name, field], "*", color=line.get_color(), markersize=11)
    if any(name in runs for name, _ in PUBLISHED):
        panel.plot([], [], "k*", markersize=11, label="PTS-PINN as published (8 cores)")
    panel.set_xlabel("seconds")
    panel.grid(alpha=0.3)


def rows(runs: dict[str, Run]) -> Iterator[list[str]]:
    for name, run in runs.items():
        for field in run.fields:
            seconds, errors = curve(run, field)
            comparison = ["", "", ""]
            if (name, field) in PUBLISHED:
                their_seconds, their_error = PUBLISHED[name, field]
                stays_below = np.maximum.accumulate(errors[::-1])[::-1] <= their_error
                reached = f"{seconds[stays_below][0]:.2g}" if stays_below.any() else "never"
                comparison = [f"{their_error:.2e}", f"{their_seconds:,}", reached]
            yield [name, field, f"{errors[-1]:.1e}", f"{run.seconds:.1f}", *comparison]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("--figure", type=Path, default=ROOT / "docs" / "images" / "time_to_accuracy.png")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)

    def first_run(name: str) -> Run:
        result = options.folder / f"{name}.h5"
        if not result.exists():
            solve(INPUTS / f"{name}.toml", result, {}, options.ranks)
        return load(result).runs[0]

    runs = {name: first_run(name) for names in PANELS.values() for name in names}
    figure = Figure(figsize=(10, 5), layout="constrained")
    for panel, (title, names) in zip(figure.subplots(1, 2, sharey=True), PANELS.items(), strict=True):
        draw(panel, {name: runs[name] for name in names})
        panel.set_title(title)
    for peer, dashes in zip(sorted(options.folder.glob("*.txt")), cycle(["--", ":", "-."])):
        seconds, _, errors = np.loadtxt(peer, ndmin=2, unpack=True)
        figure.axes[0].plot(seconds, errors, dashes, color="C0", label=f"rogue wave, {peer.stem}")
    for panel in figure.axes:
        panel.legend(
            fontsize="small", loc="upper center", bbox_to_anchor=(0.5, -0.15), ncols=2, frameon=False
        )
    figure.axes[0].set_ylabel("relative L2 error")
    figure.savefig(options.figure, dpi=130)
    header = [
        "Input",
        "Field",
        "Error",
        "Seconds",
        "Published error",
        "Published seconds",
        "Seconds to match",
    ]
    print_table(header, rows(runs))


if __name__ == "__main__":
    main()
