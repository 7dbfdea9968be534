"""The outcome against each pair of parameters."""

import itertools
from collections.abc import Iterator

import numpy as np

from optsweep.analysis import labels
from optsweep.analysis.study import OUTCOMES
from optsweep.charts.colours import viridis
from optsweep.charts.drawing import Panel, Plot, Points, SideBySide
from optsweep.charts.scales import Legend, setting_axis
from optsweep.core.errors import SpecError
from optsweep.views.importance import Importance, Tried

_SHADES = 5


class Pairs(Importance):
    """The modelled outcome against each pair of the four parameters that matter most."""

    command = route = kind = "pairs"
    tab = "Pairs"
    position = 82
    listed = False

    title: str = "Pairs of parameters"

    def drawing(self) -> SideBySide:
        panels: list[Panel] = []
        for tried in self.tried:
            own = [row for row in self.items if labels.describe(row.axes) == tried.title]
            panels += _panels(tried, [row.parameter for row in own[:4]])
        if self.items and not panels:
            raise SpecError.at(("where",), "only one parameter varies; see importance")
        key = "Dots: settings, coloured by the model. Of several in one place, the best"
        return SideBySide(self.title, [*self.notes[:-2], key], panels)


def _panels(tried: Tried, parameters: list[str]) -> Iterator[Panel]:
    edges = _edges(tried)
    write = labels.percent if tried.metric == "success_rate" else labels.figure
    names = [f"{write(min(pair))} to {write(max(pair))}" for pair in itertools.pairwise(edges)]
    colours = [viridis(k / (_SHADES - 1)) for k in range(_SHADES)]
    legend = Legend(OUTCOMES[tried.metric].partition(",")[0], names[::-1], colours[::-1])
    shades = np.digitize(tried.fitted, edges[1:-1])
    for across, up in itertools.combinations(parameters, 2):
        xs, ys = tried.values[across], tried.values[up]
        best = {(xs[k], ys[k]): names[shades[k]] for k in np.argsort(shades, stable=True)}
        rows = [
            {"x": x, "y": y, "series": shade, "column": 0, "row": 0}
            for (x, y), shade in best.items()
        ]
        dots = Points(40 if len(best) > 100 else 140, opacity=0.9)
        plot = Plot(setting_axis(across, xs), setting_axis(up, ys, slant=0), [dots], legend)
        yield Panel(tried.title, plot, rows)


def _edges(tried: Tried) -> list[float]:
    """Return the outcomes that bound the shades, from the worst to the best."""
    low, high = min(tried.fitted), max(tried.fitted)
    if tried.metric == "success_rate":
        return np.linspace(low, high, _SHADES + 1).tolist()
    return np.geomspace(high, low, _SHADES + 1).tolist()
