"""The experiments of the thesis and the slides, and our own comparisons of methods.

Each is an ordinary spec, `specs/SOURCE-NAME.yaml`, and a function `NAME` in the module `SOURCE`
that turns the finished sweep into claims, tables and figures.
"""

from pathlib import Path

from optsweep.core.errors import OptsweepError, unknown
from optsweep.planning.questions import question_of
from optsweep.spec.model import Spec
from optsweep.spec.reading import read_spec

#: The runs of each cell in a quick reproduction.
QUICK_RUNS = 16
#: What a quick reproduction allows a run that races to a gap, and each problem of a tuning.
QUICK_BUDGET = "150*m"
QUICK_TUNING = 32


def experiments() -> dict[str, Path]:
    """Return the spec file of each experiment."""
    files = (Path(__file__).parent / "specs").glob("*.yaml")
    return dict(sorted((path.stem, path) for path in files))


def select(name: str) -> list[str]:
    """Return the experiments meant by a name, by its first words, or by `all`."""
    groups: dict[str, list[str]] = {}
    for experiment in experiments():
        words = experiment.split("-")
        for group in ("all", *("-".join(words[: k + 1]) for k in range(len(words)))):
            groups.setdefault(group, []).append(experiment)
    key = name.lower().replace("_", "-")
    if key not in groups:
        raise OptsweepError(unknown("experiment", name, sorted(groups)))
    return groups[key]


def spec_of(experiment: str, quick: bool = False) -> Spec:
    spec = read_spec(experiments()[experiment].read_bytes())
    if not quick:
        return spec
    given = question_of(spec).cut_to(QUICK_RUNS, QUICK_TUNING)
    if spec.budget and spec.stop and spec.stop.gap:
        given["budget"] = QUICK_BUDGET
    return Spec.check(given)
