"""The names that queries choose among, apart from pydantic so that `--help` is quick."""

from typing import Literal

Metric = Literal[
    "success_rate",
    "ert",
    "final_gap",
    "final_value",
    "steps",
    "evaluations",
    "cpu_seconds",
    "divergence_rate",
]
Judge = Literal["result", "any"]
Norm = Literal["euclidean", "max", "range"]
Quantity = Literal["best_gap", "gap", "distance", "ess"]
Outcome = Literal["success", "failure", "diverged"]
ChartKind = Literal["heatmap", "curves", "scaling", "ecdf", "convergence", "comparison"]
RunChartKind = Literal["paths", "trajectory"]
ChartFormat = Literal["json", "png", "svg", "pdf"]
ExportFormat = Literal["csv", "parquet", "latex", "iohprofiler", "html"]
Table = Literal["cells", "runs", "trajectories"]
