import re
from pathlib import Path

import numpy as np

from optsweep import catalogue
from optsweep.spec.plan import plan
from optsweep.spec.reading import read_spec

ROOT = Path(__file__).parents[3]
PLUGINS, BASELINES = ((ROOT / f"docs/{name}.md").read_text() for name in ("plugins", "baselines"))


def test_the_page_on_plugins_shows_the_examples_and_its_calls_work():
    functions, solver, calls = re.findall(r"```python\n(.*?)```", PLUGINS, re.DOTALL)
    assert (ROOT / "examples/plugins/wells.py").read_text().endswith(functions)
    assert (ROOT / "examples/plugins/simplex.py").read_text().endswith(solver)
    exec(calls, names := {})
    np.testing.assert_allclose(names["result"].x, 1, atol=1e-3)


def test_the_page_on_baselines_has_every_default_and_a_valid_spec():
    shown = [m for m in catalogue.describe_methods() if re.search(f"##.* {m.name}\\b", BASELINES)]
    assert len(shown) == 7
    for p in (parameter for method in shown for parameter in method.parameters):
        assert f"| `{p.name}` | `{p.default}` | {p.meaning} |".lower() in BASELINES.lower()
    (spec,) = re.findall(r"```yaml\n(.*?)```", BASELINES, re.DOTALL)
    assert len(plan(read_spec(spec.encode())).entries) == 8
