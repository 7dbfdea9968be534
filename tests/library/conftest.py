import textwrap

import pytest

from optsweep import catalogue
from optsweep.catalogue import registry

HEADER = "import numpy as np\nfrom optsweep import Method, Number, Solver, function\n"


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Write a plug-in file. The test has a registry of its own."""
    monkeypatch.setattr(registry, "_versions", {})

    def write(code, name="mine.py"):
        (tmp_path / name).write_text(HEADER + textwrap.dedent(code))
        return tmp_path / name

    yield write
    monkeypatch.undo()
    catalogue.load([])
