"""Every chart, defined once in Altair, for the web page, notebooks and files.

Users' text enters a chart only as data or as a title, never as a field's name or an expression.
"""

from typing import TYPE_CHECKING, Any

from optsweep.analysis import models

if TYPE_CHECKING:
    import altair as alt


def draw(answer: models.Drawable, **options: Any) -> "alt.TopLevelMixin":
    """Return the chart of an answer."""
    from optsweep.charts import heatmap, lines, paths, style

    charts: dict[type, Any] = {
        models.Grid: heatmap.heatmap,
        models.Curves: lines.curves,
        models.Ecdf: lines.ecdf,
        models.Convergence: lines.convergence,
        models.Comparison: lines.comparison,
        models.Run: lines.trajectory,
        models.Replay: paths.motion,
    }
    with style.unchecked():
        return style.styled(charts[type(answer)](answer, **options))
