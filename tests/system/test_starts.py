"""The default method on awkward problems: bad starts, and a handful of noisy rows."""

import math

import pytest

ROD = """
[domain]
x = [0, 0.1]
t = [0, 20]
[fields]
u = "real(x, t)"
[equations]
heat = "2.4e6*u_t = k*u_xx"
[conditions]
initial = "u = 300 + 50*cos(5*pi*x) at t = 0"
insulated = "u_x = 0 at x = 0"
held = "u = 300 at x = 0.1"
[unknowns]
k = { start = 150, truth = 200 }
[[observations]]
count = 50
fields = ["u"]
[exact]
u = "300 + 50*exp(-k/2.4e6*(5*pi)^2*t)*cos(5*pi*x)"
"""

# Half of all random starts make h negative.
TANK = """
[domain]
t = [0, 1]
[fields]
h = "real(t)"
[equations]
level = "h_t = 1 - h^1.5"
[conditions]
empty = "h(0) = 0"
[network]
width = 4
[run]
max_iterations = 60
repeats = 6
"""


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"conditions.insulated": "-k*u_x = 0 at x = 0"},
        {"fields.J": "real(x, t)", "equations.heat": "2.4e6*u_t = -J_x", "equations.flux": "J = -k*u_x"},
    ],
    ids=["plain", "common factor", "flux form"],
)
def test_only_a_start_that_is_decades_off_is_moved(nlpinn, settings):
    (nlpinn.folder / "rod.toml").write_text(ROD)
    assert "'k' starts at" not in nlpinn("check", "rod.toml", settings=settings).stdout
    if "fields.J" not in settings:
        far = nlpinn("check", "rod.toml", settings=settings | {"unknowns.k.start": 1e12})
        assert "'k' starts at 1000," in far.stdout


def test_a_start_that_is_not_finite_loses_the_race_and_leaves_no_trace(nlpinn):
    (nlpinn.folder / "tank.toml").write_text(TANK)
    nlpinn("run", "tank.toml", code=None)
    runs = nlpinn.summary("tank.h5")["runs"]
    assert sum(run["status"] == "limit" for run in runs) >= 4
    assert min(run["estimated_error"]["h"] for run in runs) > 1e-10


def test_a_few_noisy_rows_need_no_sigma(nlpinn):
    noise = [0.013, 0.014, 0.001, -0.008, -0.011, 0.0, -0.01, -0.014, 0.002, 0.001]
    rows = [f"{0.3 * k:.1f},{math.exp(-0.3 * k) + error}" for k, error in enumerate(noise, 1)]
    (nlpinn.folder / "decay.csv").write_text("\n".join(["t,y", *rows]))
    (nlpinn.folder / "decay.toml").write_text(
        """
        domain.t = [0, 3]
        fields.y = "real(t)"
        equations.decay = "y_t = -k*y"
        conditions.start = "y(0) = 1"
        unknowns.k.start = 2
        observations = [{ file = "decay.csv" }]
        """
    )
    nlpinn("run", "decay.toml", settings={"run.max_iterations": 300})
    (run,) = nlpinn.summary("decay.h5")["runs"]
    assert run["status"] == "converged"
    assert run["unknowns"]["k"]["value"] == pytest.approx(1, abs=0.01)
    assert run["unknowns"]["k"]["standard_error"] == pytest.approx(0.011, rel=0.2)
