import re
from pathlib import Path

import numpy as np
import pytest

from optsweep.planning.plan import plan
from optsweep.protocol import Method, Problem
from optsweep.spec.reading import read_spec

ROOT = Path(__file__).parents[3]
PLUGINS, BASELINES = ((ROOT / f"docs/{name}.md").read_text() for name in ("plugins", "baselines"))


@pytest.mark.slow
def test_the_page_on_plugins_shows_the_examples_and_its_calls_work():
    functions, solver, calls = re.findall(r"```python\n(.*?)```", PLUGINS, re.DOTALL)
    assert (ROOT / "examples/plugins/wells.py").read_text().endswith(functions)
    assert (ROOT / "examples/plugins/simplex.py").read_text().endswith(solver)
    exec(calls, names := {})
    np.testing.assert_allclose(names["result"].x, 1, atol=1e-3)


def test_the_page_on_plugins_lists_all_that_a_method_can_use_and_built_ins_use_no_more():
    code = "".join(file.read_text() for file in (ROOT / "optsweep/methods").rglob("*.py"))
    used = set(re.findall(r"(?<![\w.])(?:problem|noise|kernels|f)\.\w+", code))
    offered = {f"problem.{name}" for name in [*vars(Problem), *Problem.__annotations__]}
    offered |= {*vars(Method), "plan", "replan", *Method.__annotations__}
    names = {name for name in used | offered if not re.search(r"(^|\.)_", name)}
    assert len(names) > 35
    assert [name for name in names if not re.search(rf"`{name}\b", PLUGINS)] == []


def test_the_page_on_baselines_has_a_valid_spec():
    (spec,) = re.findall(r"```yaml\n(.*?)```", BASELINES, re.DOTALL)
    assert len(plan(read_spec(spec.encode())).entries) == 96
