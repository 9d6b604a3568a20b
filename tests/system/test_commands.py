"""Each command, its output and its exit codes."""

import csv
import io
import os
import pty
import re
import shutil
from contextlib import suppress

import h5py
import numpy as np
import pytest
import xarray as xr


def exact(x, t):
    return np.exp(-2j * t) * np.cos(x)


@pytest.fixture(scope="module")
def solved(module_nlpinn, wave):
    """The result of a run on two ranks, and what it printed."""
    settings = {"run.max_iterations": 60}
    log = module_nlpinn("run", wave, settings=settings, ranks=2, env={"SLURM_JOB_ID": "4711"}).stdout
    return module_nlpinn.folder / "wave.h5", log


def test_version(nlpinn):
    assert re.match(r"nlpinn \d+\.\d+\.\d+ \(", nlpinn("--version").stdout)


def test_run_leaves_one_file_and_a_plain_log(solved):
    result, log = solved
    assert [path.name for path in result.parent.iterdir()] == ["wave.h5"]
    assert log.count("Mirrored wave: 1 run on 2 ranks") == 1
    assert log.count("Verdict: limit after 60 iterations") == 1
    assert re.search(r"run +iteration +time +loss", log)
    assert "\033" not in log


@pytest.mark.parametrize("ranks", [None, 2])
def test_a_terminal_gets_a_bar(nlpinn, wave, ranks):
    screen, terminal = pty.openpty()
    process = nlpinn.start("run", wave, ranks=ranks, stdout=terminal, env={"TERM": "xterm"})
    os.close(terminal)
    shown = b""
    with suppress(OSError):
        while chunk := os.read(screen, 4096):
            shown += chunk
    os.close(screen)
    nlpinn.finish(process)
    assert re.search(rb"\r\033\[K\[#*\.*\] [\d.]+ s left", shown)


def test_the_result_opens_in_xarray_and_agrees_with_the_summary(nlpinn, solved):
    result, _ = solved
    with xr.open_dataset(result, group="runs/0/solution", engine="h5netcdf") as solution:
        q = solution.q.load()
    with xr.open_dataset(result, group="runs/0/exact", engine="h5netcdf") as stored:
        truth = stored.q.load()
    assert dict(q.sizes) == {"t": 5, "x": 9}
    np.testing.assert_allclose(truth, exact(q.x, q.t).transpose(*q.dims), atol=1e-14)
    difference = (q - truth).values
    assert 0 < np.abs(difference).max() < 1e-2

    summary = nlpinn.summary(result)
    (run,) = summary["runs"]
    assert run["error"]["q"] == pytest.approx(np.linalg.norm(difference) / np.linalg.norm(truth))
    assert run["absolute_error"]["q"] == pytest.approx(np.abs(difference).max())
    assert run["estimated_error"]["q"] > 0
    assert (run["index"], run["repeat"], run["seed"], run["settings"], run["unknowns"]) == (0, 0, 0, {}, {})
    provenance = summary["provenance"]
    assert (provenance["ranks"], provenance["threads"], provenance["job_id"]) == ("2", "1", "4711")
    assert all(provenance[key] for key in ("commit", "libtorch", "mpi", "hdf5", "vector_target"))


def test_eval_needs_only_the_result_and_keeps_the_order_of_the_points(nlpinn, solved):
    shutil.copy(solved[0], nlpinn.folder / "moved.h5")
    with xr.open_dataset(solved[0], group="runs/0/residual", engine="h5netcdf") as stored:
        (residual,) = stored.load().data_vars.values()
    x, t = np.array([0.125, -0.875, 1 / 3]), np.array([0.375, 0.875, 0.1])
    rows = "".join(f"{b:.17g},label,{a:.17g}\n" for a, b in zip(x, t, strict=True))
    (nlpinn.folder / "points.csv").write_text("t,note,x\n" + rows)
    equation = "i*q_t + q_xx - q(-x, t)"
    printed = nlpinn("eval", "moved.h5", "points.csv", "--of", "abs(q)^2", "--of", equation).stdout

    header, *values = csv.reader(io.StringIO(printed))
    assert header == ["x", "t", "q_re", "q_im", "abs(q)^2", f"{equation}_re", f"{equation}_im"]
    columns = np.array(values, float).T
    assert columns[:2].tolist() == [x.tolist(), t.tolist()]
    q = columns[2] + 1j * columns[3]
    np.testing.assert_allclose(q, exact(x, t), atol=1e-2)
    np.testing.assert_allclose(columns[4], np.abs(q) ** 2, rtol=1e-14)
    assert np.hypot(*columns[5:, 0]) == pytest.approx(float(residual.sel(x=x[0], t=t[0])))


def test_the_stored_input_runs_again(nlpinn, solved):
    with h5py.File(solved[0]) as file:
        (nlpinn.folder / "again.toml").write_bytes(file["runs/0"].attrs["input"])
    nlpinn("run", "again.toml")
    (first,), (again,) = (nlpinn.summary(result)["runs"] for result in (solved[0], "again.h5"))
    assert again["iterations"] == first["iterations"]
    assert again["absolute_error"]["q"] < 1e-2


def test_check_trains_nothing_and_finds_a_wrong_solution(nlpinn, wave):
    printed = nlpinn("check", wave, settings={"define.wave": "exp(-i*t)*cos(x)"}).stdout
    assert re.search(r"schrodinger .* NOT SATISFIED", printed)
    assert re.search(r"initial .* satisfied", printed)
    assert all(part in printed for part in ("complex(x, t)", "at x = -1; at x = 1", "width = 8", "Memory"))
    assert not list(nlpinn.folder.iterdir())


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--set", "network.widht=4"], "did you mean 'width'"),
        (["--wall-time", "soon"], "is not a time"),
        (["--output", "missing/result.h5"], "cannot write missing/result.h5"),
    ],
)
def test_bad_input_is_refused_once_under_mpirun(nlpinn, wave, words, message):
    assert nlpinn("run", wave, *words, ranks=2, code=2).stderr.count(message) == 1
    assert not list(nlpinn.folder.iterdir())


def test_summary_refuses_what_is_not_a_result(nlpinn, wave):
    assert "wave.toml" in nlpinn("summary", wave, code=2).stderr


def test_output_that_cannot_be_written_is_a_failure(nlpinn, solved):
    with open("/dev/full", "w") as full:
        assert "No space" in nlpinn("summary", solved[0], stdout=full, code=1).stderr


def test_srun_without_pmix_is_noticed(nlpinn, wave):
    task = {"SLURM_STEP_NUM_TASKS": "4", "SLURM_PROCID": "0"}
    assert "--mpi=pmix" in nlpinn("run", wave, env=task, code=2).stderr
