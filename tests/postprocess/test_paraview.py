import h5py
import numpy as np
import pytest

from nlpinn_post import load, paraview, plot


def export(result, folder):
    assert plot.main([str(result), "-o", str(folder), "--paraview"]) == 0
    return folder / "run-0.vtkhdf"


def test_blocks_fill_the_whole_series(cube, tmp_path, monkeypatch):
    monkeypatch.setattr(paraview, "_BLOCK_POINTS", 50)
    solution = load(cube, locking=False).best.solution
    with h5py.File(export(cube, tmp_path)) as file:
        grid = [file["VTKHDF"].attrs[name].tolist() for name in ("WholeExtent", "Origin", "Spacing")]
        assert grid == [[0, 3, 0, 5, 0, 8], [0, 1, -1], [1 / 3, 0.4, 0.25]]
        assert file["VTKHDF/Steps/Values"][:].tolist() == [0, 1, 2]
        arrays = file["VTKHDF/PointData"]
        assert set(arrays) == {"u", "exact u", "error of u", "f"}
        for name in "uf":
            expected = solution[name].broadcast_like(solution.u).transpose("t", "z", "y", "x")
            np.testing.assert_array_equal(arrays[name], expected)


@pytest.mark.parametrize(
    ("result", "array", "formula"),
    [
        ("cube", "exact u", lambda x, y, z, t: t * x * y * z),
        ("wave", "exact im(q)", lambda x, y, z, t: np.sin(x - t)),
    ],
)
def test_vtk_reads_each_time_at_the_right_points(request, tmp_path, result, array, formula):
    reader = pytest.importorskip("vtkmodules.vtkIOHDF").vtkHDFReader()
    path = request.getfixturevalue(result)
    reader.SetFileName(str(export(path, tmp_path)))
    reader.UpdateInformation()
    times = load(path, locking=False).best.solution.t.values
    assert reader.GetNumberOfSteps() == times.size
    for time in times:
        reader.UpdateTimeStep(time)
        image = reader.GetOutputDataObject(0)
        points = range(image.GetNumberOfPoints())
        values = [image.GetPointData().GetArray(array).GetValue(k) for k in points]
        np.testing.assert_allclose(values, [formula(*image.GetPoint(k), time) for k in points], atol=1e-13)
