"""Files that released versions wrote. They are never written again: a new format adds a folder."""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest


@pytest.fixture(params=sorted(Path(__file__).parent.glob("format*/")), ids=lambda folder: folder.name)
def released(request, nlpinn):
    shutil.copytree(request.param, nlpinn.folder, dirs_exist_ok=True)
    return nlpinn


def test_a_result_evaluates_to_what_it_stored(released):
    with h5py.File(released.folder / "finished.h5") as file:
        times, stored = file["runs/0/solution/t"][()], file["runs/0/solution/y"][()]
    np.savetxt(released.folder / "points.csv", times, header="t", comments="")
    rows = released("eval", "finished.h5", "points.csv").stdout.splitlines()[1:]
    assert [float(row.split(",")[1]) for row in rows] == pytest.approx(stored, rel=1e-12)
    (run,) = released.summary("finished.h5")["runs"]
    assert (run["status"], run["iterations"]) == ("converged", 60)


def test_a_checkpoint_resumes_to_the_solution(released):
    released("run", "decay.toml", "--output", "unfinished.h5", "--resume")
    (run,) = released.summary("unfinished.h5")["runs"]
    assert "earlier launches" in run["seconds_by_activity"]
    assert run["unknowns"]["k"]["value"] == pytest.approx(1, rel=1e-4)
