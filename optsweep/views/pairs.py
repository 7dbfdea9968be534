"""The outcome against each pair of parameters."""

import itertools
from typing import Any

import numpy as np

from optsweep.analysis import labels
from optsweep.analysis.study import OUTCOMES
from optsweep.charts.colours import viridis
from optsweep.core.errors import SpecError
from optsweep.views.importance import Importance

_SHADES = 5


class Pairs(Importance):
    """The modelled outcome against each pair of the four parameters that matter most."""

    command = route = kind = "pairs"
    tab, position, listed = "Pairs", 82, False

    title: str = "Pairs of parameters"

    def chart(self, columns: int) -> Any:
        import altair as alt

        from optsweep.charts import style

        panels = []
        for own in self.tried:
            rate, fitted = own.metric == "success_rate", np.array(own.fitted)
            first, last = sorted([fitted.min(), fitted.max()], reverse=not rate)
            edges = (np.linspace if rate else np.geomspace)(first, last, _SHADES + 1)
            write = labels.percent if rate else labels.figure
            names = [
                f"{write(min(pair))} to {write(max(pair))}" for pair in itertools.pairwise(edges)
            ]
            shades = np.digitize(fitted, edges[1:-1])
            scale = {
                "domain": names[::-1],
                "range": [viridis(k / (_SHADES - 1)) for k in range(_SHADES)][::-1],
            }
            colour = alt.Color(
                "shade:N",
                title=OUTCOMES[own.metric].partition(",")[0],
                scale=scale,
                legend={"symbolOpacity": 1},
            )
            chief = [row.parameter for row in self.items if labels.describe(row.axes) == own.title]
            for across, up in itertools.combinations(chief[:4], 2):
                xs, ys = own.values[across], own.values[up]
                best = {(xs[k], ys[k]): names[shades[k]] for k in np.argsort(shades, stable=True)}
                marks = [
                    {**style.at(x=x, y=y), "shade": shade, "column": 0}
                    for (x, y), shade in best.items()
                ]
                dots = alt.Chart().mark_circle(size=40 if len(best) > 100 else 140, opacity=0.9)
                x, y = (
                    style.setting_axis(alt.X, "x", across, xs),
                    style.setting_axis(alt.Y, "y", up, ys),
                )
                panels.append((own.title, [dots.encode(x=x, y=y, color=colour)], marks))
        if self.items and not panels:
            raise SpecError.at(("where",), "only one parameter varies; see importance")
        key = "Dots: settings, coloured by the model. Of several in one place, the best"
        return style.unlike(panels, self.title, [*self.notes[:-2], key], columns)
