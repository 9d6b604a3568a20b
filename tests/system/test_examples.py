"""The inputs that ship with the program."""

import math
from pathlib import Path

import h5py
import pytest

INPUTS = Path(__file__).resolve().parents[2] / "inputs"
PLAIN = sorted(
    path for path in INPUTS.rglob("*.toml") if path.relative_to(INPUTS).parts[0] not in ("studies", "large")
)


@pytest.mark.parametrize("path", PLAIN, ids=lambda path: path.stem)
def test_a_few_iterations_end_with_a_finite_result(nlpinn, path):
    settings = {"run.max_iterations": 3, "run.threads": 1, "output.grid": 5}
    nlpinn("run", path, "--output", "result.h5", settings=settings)
    with h5py.File(nlpinn.folder / "result.h5") as file:
        run = file["runs/0"]
        assert (run.attrs["status"], run.attrs["iterations"]) == (b"limit", 3)
        figures = [run.attrs["residual"], *run["model/parameters"][()]]
        for field in run["fields"].values():
            figures += [field.attrs["error"], field.attrs["estimated_error"]]
    assert all(math.isfinite(figure) for figure in figures)
