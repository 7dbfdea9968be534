import re
import runpy
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "methods.md").read_text(encoding="utf-8")


def test_the_tables_are_current():
    assert runpy.run_path(str(DOCS / "tables.py"))["page"]() == PAGE, "run python docs/tables.py"


def test_the_example_gives_the_shapes_that_it_says():
    (example,) = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    checked, count = re.subn(r"(?m)^(.*)  # shape (.*)$", r"assert \1.shape == \2", example)
    assert count == 3
    exec(checked, {})
