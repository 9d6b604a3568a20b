"""Figures of one function of the axes: curves, densities, cuts, slices and surfaces."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from .drawing import Plate, colour_scale, literal, panels, shared_legend
from .quantities import Quantity, Section, View


def _edges(centres: np.ndarray) -> tuple[float, float]:
    half = (centres[1] - centres[0]) / 2 if centres.size > 1 else 0.5
    return centres[0] - half, centres[-1] + half


def draw_image(axes: Axes, values: xr.DataArray, plane: Sequence[str], scale: dict[str, Any]) -> AxesImage:
    """Values over the plane's horizontal and vertical axis, each at the centre of its pixel."""
    extent = (*_edges(values[plane[0]].values), *_edges(values[plane[1]].values))
    axes.set(xlabel=plane[0], ylabel=plane[1])
    pixels = values.transpose(plane[1], plane[0]).values
    return axes.imshow(pixels, origin="lower", extent=extent, aspect="auto", **scale)


def _layers(quantity: Quantity, sections: list[Section]) -> dict[str, tuple[list[Any], dict[str, Any]]]:
    """By title: one array from each section, and their colour scale. Exact and learned share theirs."""
    learned = [section.learned for section in sections]
    if sections[0].exact is None:
        return {quantity.label: (learned, colour_scale(learned, magnitude=quantity.is_magnitude))}
    exact, error = [section.exact for section in sections], [section.error for section in sections]
    shared = colour_scale([*learned, *exact])
    return {
        f"exact {quantity.label}": (exact, shared),
        f"learned {quantity.label}": (learned, shared),
        f"absolute error of {quantity.text}": (error, colour_scale(error, magnitude=True)),
    }


def _lines(quantity: Quantity, along: str, sections: dict[str, Section]) -> Figure:
    """A column for each titled section, with its error below."""
    has_exact = next(iter(sections.values())).exact is not None
    size = (5, 2.2) if len(sections) == 1 else (2, 1.9)
    figure, axes = panels(2 if has_exact else 1, len(sections), size, sharex=True, sharey="row")
    for column, (title, section) in zip(axes.T, sections.items(), strict=True):
        points = section.learned[along]
        if has_exact:
            column[0].plot(points, section.exact, color="C0", linewidth=2, label="exact")
            column[0].plot(points, section.learned, color="C1", linestyle="--", label="learned")
            column[1].plot(points, section.error, color="0.2", linewidth=0.8)
            column[1].set_ylabel("absolute error")
        else:
            column[0].plot(points, section.learned)
        column[0].set(title=title, ylabel=literal(quantity.label, 24))
        column[-1].set_xlabel(along)
        column[-1].locator_params("x", nbins=8 if len(sections) == 1 else 3)
    for panel in axes.flat:
        panel.label_outer()
    shared_legend(figure)
    return figure


def curve(view: View) -> Plate:
    quantity = view.quantity
    figure = _lines(quantity, view.leading, {"": quantity.section({})})
    return Plate(f"{quantity.name}-curve", f"{quantity.label} over {view.leading}.", figure)


def cuts(view: View) -> Plate:
    quantity, along = view.quantity, view.others[0]
    sections = [view.section([along], step) for step in view.steps(5)]
    figure = _lines(quantity, along, {section.place([view.leading]): section for section in sections})
    where = view.where(sections[0], along, view.leading)
    return Plate(f"{quantity.name}-cuts", f"Cuts through {quantity.label}{where}.", figure)


def density(view: View) -> Plate:
    quantity, plane = view.quantity, [view.others[0], view.leading]
    section = view.section(plane)
    layers = _layers(quantity, [section])
    figure, axes = panels(1, len(layers), (3.3, 2.6) if len(layers) > 1 else (4.4, 3.3))
    for panel, (title, ([values], scale)) in zip(axes.flat, layers.items(), strict=True):
        figure.colorbar(draw_image(panel, values, plane, scale), ax=panel)
        panel.set_title(literal(title))
    caption = f"{quantity.label} over {plane[0]} and {plane[1]}{view.where(section, *plane)}."
    return Plate(f"{quantity.name}-density", caption, figure)


def slices(view: View, sections: list[Section]) -> Plate:
    quantity, plane = view.quantity, view.others[:2]
    layers = _layers(quantity, sections)
    figure, axes = panels(len(layers), len(sections), (2.8, 2.4), sharex=True, sharey=True)
    for row, (title, (arrays, scale)) in zip(axes, layers.items(), strict=True):
        for panel, values in zip(row, arrays, strict=True):
            image = draw_image(panel, values, plane, scale)
            panel.label_outer()
            panel.locator_params(nbins=3)
        figure.colorbar(image, ax=list(row), label=literal(title, 30))
    for panel, section in zip(axes[0], sections, strict=True):
        panel.set_title(section.place([view.leading]))
    caption = f"Slices through {quantity.label}{view.where(sections[0], *plane, view.leading)}."
    return Plate(f"{quantity.name}-slices", caption, figure)


def _meshes(values: xr.DataArray, axes: Sequence[str]) -> list[np.ndarray]:
    """The coordinates along the axes, and then the values, all of one shape."""
    return [array.values for array in xr.broadcast(values, *(values[axis] for axis in axes))[1:]] + [
        values.values
    ]


def _solid_panels(count: int) -> tuple[Figure, Any]:
    figure, axes = panels(1, count, (4.6, 4) if count == 1 else (3.4, 3.1), subplot_kw={"projection": "3d"})
    for panel in axes.flat:
        panel.set_box_aspect(None, zoom=0.8)  # The layout does not make room for the labels of 3-D axes.
        panel.locator_params(nbins=4)
        panel.tick_params(pad=0)
        panel.tick_params("z", pad=5)
        panel.zaxis.labelpad = 11
    return figure, axes.ravel()


def surfaces(view: View, plane: list[str], sections: list[Section]) -> Plate:
    quantity = view.quantity
    scale = colour_scale([section.learned for section in sections])
    figure, axes = _solid_panels(len(sections))
    stepped = [] if view.leading in plane else [view.leading]
    for panel, section in zip(axes, sections, strict=True):
        meshes = _meshes(section.learned, plane)
        panel.plot_surface(
            *meshes, rcount=80, ccount=80, linewidth=0, antialiased=False, rasterized=True, **scale
        )
        panel.set(
            xlabel=plane[0], ylabel=plane[1], zlabel=literal(quantity.label, 24), title=section.place(stepped)
        )
    limits = np.array([panel.get_zlim() for panel in axes])
    for panel in axes:
        panel.set_zlim(limits.min(), limits.max())
    caption = f"Learned {quantity.label} as a surface{view.where(sections[0], *plane, view.leading)}."
    return Plate(f"{quantity.name}-surface", caption, figure)


def volume(view: View, space: list[str]) -> Plate:
    """A stack of planes through three axes."""
    quantity = view.quantity
    fixed = view.fixed_beside(space)
    sections = [quantity.section(fixed | {space[2]: level}) for level in quantity.spread(space[2], 9)[1::3]]
    layers = _layers(quantity, sections)
    figure, axes = _solid_panels(len(layers))
    figure.set_figheight(figure.get_figheight() + 0.7)
    for panel, (title, (arrays, scale)) in zip(axes, layers.items(), strict=True):
        figure.colorbar(ScalarMappable(**scale), ax=panel, shrink=0.7, location="bottom", pad=0.02)
        levels = np.linspace(scale["norm"].vmin, scale["norm"].vmax, 41)
        for values in arrays:
            panel.contourf(*_meshes(values, space[:2]), levels, offset=float(values[space[2]]), **scale)
        height = quantity.run.axes[space[2]]
        panel.set(xlabel=space[0], ylabel=space[1], zlabel=space[2], title=literal(title))
        panel.set_zlim(height.low, height.high)
        panel.view_init(elev=16)
    caption = f"Planes through {quantity.label}{view.where(sections[0], *space)}."
    return Plate(f"{quantity.name}-volume", caption, figure)


def figures_of(view: View) -> Iterator[Plate]:
    """All that suit the quantity's number of axes. A residual gets only slices and a density."""
    quantity = view.quantity
    if len(quantity.axes) == 1:
        yield curve(view)
        return
    if len(quantity.axes) == 2:
        plane = [view.others[0], view.leading]
        sections = [view.section(plane)]
    else:
        plane = view.others[:2]
        sections = [view.section(plane, step) for step in view.steps(3)]
        yield slices(view, sections)
    yield density(view)
    if quantity.is_magnitude:
        return
    yield cuts(view)
    yield surfaces(view, plane, sections)
    if len(space := [axis for axis in quantity.axes if axis != "t"]) >= 3:
        yield volume(view, space[:3])
