"""Tables are set by a real pdflatex, and read back from the boxes that it ships out."""

import os
import re
import shutil
import subprocess
import sys
import unicodedata

import pytest

from optsweep.analysis.latex_tables import latex
from optsweep.analysis.queries import TableStyle
from optsweep.analysis.table import Table, Tile
from optsweep.views import views
from tests.library.sweeps import HOSTILE, computed, held, invented, view

LABELS = ["σ ≈ 10⁻⁸ ± ½", "Żółć Straße þ «a»", "метод 方法 طريقة 🙂", "$#^~|`-- *"]


@pytest.fixture
def typeset(tmp_path):
    if not shutil.which("pdflatex"):
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("pdflatex is not installed")

    def typeset(text, preamble="", traced=False):
        """Return the log, which has each character that was set if it is `traced`."""
        (tmp_path / "tables.tex").write_text(text, encoding="utf-8")
        (tmp_path / "paper.tex").write_text(
            rf"\documentclass{{article}}{preamble}\usepackage{{booktabs,graphicx}}"
            + (r"\showoutput\hfuzz=\maxdimen" if traced else "")
            + r"\begin{document}\listoftables\input{tables}\end{document}"
        )
        line = ["pdflatex", "-draftmode", "-halt-on-error", "-interaction=batchmode", "paper"]
        env = os.environ | {"TEXMFVAR": str(tmp_path)}
        ended = subprocess.run(line, cwd=tmp_path, env=env, capture_output=True, timeout=120)
        log = (tmp_path / "paper.log").read_text(errors="replace")
        assert ended.returncode == 0, log[-2000:]
        assert "Float too large" not in log
        return log

    return typeset


def characters(log):
    return "".join(re.findall(r"^\.+\\OT1/\S+ (\S)$", log, re.MULTILINE))


def test_every_view_compiles_with_labels_in_any_script(typeset):
    labels = [*LABELS, *HOSTILE]
    sweep = computed(
        method=[{"name": "gd", "label": label} for label in labels],
        function={"name": "bbob_f1", "label": "f₁ 函数"},
        m=[2, 3],
        grid={"lr": [0.001, 0.01, 0.1, 0.4], "optimizer": ["sgd", "adam"]},
        steps=20,
        runs=8,
    )
    first = sweep.members[0].id
    texts = []
    for name, kind in views().items():
        scope = sweep
        query = {"where": [f"method={label}" for label in LABELS[1:3]]}
        if "{cell}" in kind.route:
            scope = sweep.cell(first, 0) if "{index}" in kind.route else sweep.cell(first)
            query = {}
        if name == "thresholds":
            query["axis"] = "lr"
        texts.append(view(name, scope, **query).text("latex", TableStyle(bold=True)))
    texts.append(view("grid", sweep).text("latex", TableStyle()))
    assert all(r"\begin{tabular}" in text for text in texts)
    for _ in range(2):  # The second time it reads its list of tables.
        typeset("\\clearpage\n".join(texts))


def test_thresholds_with_a_power_law_compile(typeset):
    spec = {"method": "restart", "function": "ackley", "m": [1, 2, 4], "runs": 200}
    spec["N"] = [1, 2, 3, 4, 6, 8, 12, 16]
    sweep = held(spec, lambda entry: invented([2 * entry.axes["m"] < entry.cell.N] * 200))
    text = view("thresholds", sweep).text("latex", TableStyle())
    assert r"N $\approx$ " in text
    typeset(text)


@pytest.mark.parametrize("preamble", ["", r"\usepackage[T1]{fontenc}"])
def test_every_kind_of_character_compiles(typeset, preamble):
    """All up to the symbols, which is where LaTeX declares any, and a sample of the rest."""
    codes = [*range(0x500), *range(0x1E00, 0x2800), *range(0x2800, sys.maxunicode, 499)]
    text = "".join(chr(code) for code in codes if unicodedata.category(chr(code)) != "Co")
    rows = [[text[k : k + 20]] for k in range(0, len(text), 20)]
    typeset(latex("All\n\nof them", [], [Table(["text"], rows)]), preamble)


def test_a_character_is_set_if_the_font_has_it_and_else_its_code(typeset):
    text = latex("T", [], [Table(["label"], [["aþ字b"]])])
    assert "a[U+00FE][U+5B57]b" in characters(typeset(text, traced=True))
    assert "00FE" not in "".join(
        re.findall(r"^\.+\\T1/\S+ (\S)$", typeset(text, r"\usepackage[T1]{fontenc}", True), re.M)
    )


def test_no_row_or_column_of_a_large_table_is_lost(typeset):
    long = Table(["row", "x"], [[f"r{k};", "1"] for k in range(2200)])
    figures = [Tile([f"c{k};", "0–1"]) for k in range(300)]
    wide = Table(["m", *map(str, range(300))], [["2", *figures]], over="N")
    point = Table(["run", "x"], [["0", ", ".join(["0.12345"] * 10_000)]])
    notes = [f"Note {k} " + "word " * 20 for k in range(60)]
    shown = characters(typeset(latex("T", notes, [long, wide, point]), traced=True))
    assert re.findall(r"r(\d+);", shown) == list(map(str, range(2200)))
    assert re.findall(r"c(\d+);", shown) == list(map(str, range(300)))
    assert "Note59" in shown
