import csv
import dataclasses
import itertools
from html.parser import HTMLParser
from types import SimpleNamespace

import h5py
import numpy as np
import pytest
import xarray as xr
from matplotlib.figure import Figure

from nlpinn_post import field_figures, load, plot, program, study_figures
from nlpinn_post.drawing import colour_scale, panels, shared_legend
from nlpinn_post.history_figures import band
from nlpinn_post.quantities import Stored, View, fields_of
from nlpinn_post.settings import settings_of


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def draw(result, folder, *options):
    assert plot.main([str(result), "-o", str(folder), "--format", "png", *options]) == 0
    return {path.stem for path in folder.glob("*.png")}


def test_with_no_options_it_writes_figures_and_a_self_contained_report(wave):
    assert plot.main([str(wave)]) == 0
    folder = wave.with_name("result-figures")
    for suffix in ("png", "pdf"):
        assert {path.stem for path in folder.glob(f"*.{suffix}")} == {
            "q-density",
            "q-cuts",
            "q-surface",
            "training",
        }
    page = Page(folder / "report.html")
    assert sum(link.startswith("data:image/png") for link in page.links) == 4
    assert all(link.startswith(("data:", "#")) for link in page.links)
    assert "script" not in page.tags
    assert '<script>alert("$x_")</script> & more' in page.text


def test_three_dimensions_and_the_residual_of_a_field_without_a_truth(cube, tmp_path):
    kinds = {f"u-{kind}" for kind in ("slices", "density", "cuts", "surface", "volume")}
    others = {"f-curve", "residual-norm-slices", "residual-norm-density", "training"}
    assert draw(cube, tmp_path, "--at", "t=2", "--at", "z=0.52") == kinds | others
    assert "Slices through u at z = 0.5." in Page(tmp_path / "report.html").text


def test_a_study_gets_bands_boxes_and_the_solvers_statistics(decay, tmp_path):
    expected = {
        "unknowns",
        "study-boxes-errors",
        "study-boxes-unknowns",
        "study-error-of-u",
        "study-unknown-rate",
    }
    assert draw(decay, tmp_path) >= expected | {"study-loss-terms", "study-profiles-u"}
    rows = [
        row
        for row in csv.DictReader((tmp_path / "statistics.csv").open())
        if row["quantity"] == "value of rate"
    ]
    assert [(row["observations.0.noise"], row["runs"]) for row in rows] == [("0.01", "3"), ("0.1", "3")]
    statistics = program.summary(decay)["statistics"]
    assert [float(row["mean"]) for row in rows] == [
        each["unknowns"]["rate"]["value"]["mean"] for each in statistics
    ]


def test_an_expression_is_drawn_in_place_of_the_fields(wave, tmp_path):
    figures = draw(wave, tmp_path, "--of", "q_x", "--part", "im", "--at", "t=0.33")
    assert figures == {"expression-1-density", "expression-1-cuts", "expression-1-surface", "training"}
    assert "Cuts through Im q_x" in Page(tmp_path / "report.html").text


def test_diverged_runs_are_drawn_even_without_the_solver(decay, tmp_path, monkeypatch, capsys):
    with h5py.File(decay, "r+") as file:
        for index, bad in enumerate([np.nan, np.inf, 1e307]):
            run = file[f"runs/{index}"]
            run.attrs.update(residual=bad, status=np.bytes_("diverged"))
            run["fields/0"].attrs["error"] = run["unknowns/0"].attrs["value"] = bad
            for name in ("solution/u", "history/loss", "history/unknown.rate"):
                run[name][:] = bad
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "study-boxes-errors" in draw(decay, tmp_path, "--where", "observations.0.noise=1e-2")
    assert "nlpinn is not on the PATH" in capsys.readouterr().out
    assert "Runs: 3 diverged." in Page(tmp_path / "report.html").text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--run", "6"], "no such run"),
        (["--at", "x=0"], "the axes are: t"),
        (["--at", "t=1.5"], "t runs from 0.0 to 1.0"),
        (["--at", "t=half"], "expected numbers"),
        (["--where", "noise=0.1"], "the varied keys are: observations.0.noise"),
        (["--where", "observations.0.noise=1"], "are: 0.01, 0.1"),
        (["--paraview"], "one to three axes"),
    ],
)
def test_bad_options_are_explained(decay, tmp_path, capsys, options, message):
    assert plot.main([str(decay), "-o", str(tmp_path), *options]) == 2
    assert message in capsys.readouterr().err


def test_the_error_is_that_of_the_complex_value(wave):
    run = load(wave).best
    section = fields_of(run, "abs")[0].section({})
    xr.testing.assert_allclose(section.error, abs(run.solution.q - run.exact.q))
    xr.testing.assert_allclose(section.learned, abs(run.solution.q))


def test_an_image_puts_each_value_at_its_coordinates():
    values = xr.DataArray([[1, 2, 3], [4, 5, 6]], [("x", [0.0, 1.0]), ("t", [10.0, 12.0, 14.0])])
    image = field_figures.draw_image(Figure().subplots(), values, ["x", "t"], {})
    assert (image.origin, list(image.get_extent())) == ("lower", [-0.5, 1.5, 9, 15])
    assert image.get_array().tolist() == [[1, 4], [2, 5], [3, 6]]


def test_sections_avoid_a_nodal_plane(cube):
    run = load(cube).best
    assert View(Stored(run, run.exact.u, None, "abs"), {}).fixed_beside(["x"]) == {"t": 2, "y": 2, "z": -1}


def test_only_signed_values_get_a_centred_scale():
    signed, unsigned = (colour_scale([[low, 3], [np.nan]])["norm"] for low in (-1, -1e-6))
    assert (signed.vmin, signed.vmax) == (-3, 3)
    assert (unsigned.vmin, unsigned.vmax) == (-1e-6, 3)


def test_a_band_holds_the_last_value_of_a_shorter_run():
    steps, values = band([(np.array([0, 10]), np.array([4, 2])), (np.array([0, 5, 20]), np.array([8, 6, 1]))])
    assert steps.tolist() == [0, 5, 10, 20]
    assert values.tolist() == [[4, 4, 2, 2], [8, 6, 6, 1]]


@pytest.mark.parametrize(
    ("varied", "expected"),
    [
        ([{"a.x": 1}, {"a.x": 2}], [("", "x = 1"), ("", "x = 2")]),
        (
            [{"a.x": 1, "b.x": 3, "c": 0}, {"a.x": 2, "b.x": 4, "c": 0}],
            [("", "a.x = 1, b.x = 3"), ("", "a.x = 2, b.x = 4")],
        ),
        (
            [{"w": 4}, {"w": 5}, {"m": "adam", "w": 4}],
            [("w = 4", "as typed"), ("w = 5", "as typed"), ("w = 4", "m = adam")],
        ),
    ],
)
def test_the_last_swept_key_chooses_the_panel_where_panels_compare_something(varied, expected):
    settings = settings_of([SimpleNamespace(settings=each) for each in varied * 2])
    assert [(setting.panel, setting.label) for setting in settings] == expected
    assert all(len(setting.runs) == 2 for setting in settings)


def test_the_labels_of_a_logarithmic_box_plot_do_not_collide(decay):
    runs = [dataclasses.replace(run, residual=0.02 + 0.07 * run.index) for run in load(decay).runs]
    *_, cost = study_figures.box_plots(settings_of(runs))
    cost.figure.draw_without_rendering()
    axes = cost.figure.axes[0]
    labels = [label.get_window_extent() for label in axes.get_xticklabels(which="both") if label.get_text()]
    assert axes.get_xscale() == "log"
    assert not any(a.overlaps(b) for a, b in itertools.combinations(labels, 2))


def test_a_long_legend_does_not_cover_the_axes():
    figure, axes = panels(1, 1)
    for k in range(40):
        axes[0, 0].plot([0, k], label=f"a setting with a rather long name, number {k}")
    shared_legend(figure)
    figure.draw_without_rendering()
    assert figure.legends[0].get_window_extent().y1 < axes[0, 0].get_window_extent().y0
