"""A spec's question answers for itself, and planning's shortcuts give what the long way does."""

import ast
import re
from pathlib import Path

import pytest

from optsweep import catalogue
from optsweep.core.errors import SpecError
from optsweep.planning.plan import plan
from optsweep.planning.questions import question_of
from optsweep.service_errors import Conflict
from optsweep.spec.model import Spec
from optsweep.spec.table import CellTable

ROOT = Path(__file__).parents[3]
PACKAGES = "optsweep", "services", "workers", "db", "api", "cli"
#: The sections' models, the questions, and what they do after each round.
INSIDE = "optsweep/spec/model.py", "optsweep/planning/questions/", "optsweep/steering/"
#: It resolves a method's `tune` as it does its `grid`.
READS_TUNE = "optsweep/planning/resolved_method.py"
#: A claim quotes the range of its own experiment, and asks nothing.
QUOTES = "optsweep/reproductions/slides.py"
KINDS = {"GridQuestion", "TuningQuestion", "ThresholdQuestion", "TunedThresholdQuestion"}

BASE = {"method": "sa_peds", "function": "ackley", "m": 2, "runs": 64}
TUNE = {"tune": {"runs": 32, "for": "ert"}}
THRESHOLD = {"threshold": {"axis": "N", "from": 2, "to": 64}}


def is_section(node):
    return isinstance(node, ast.Constant) and node.value in ("tune", "threshold")


def asks(node):
    match node:
        case ast.Attribute(attr="tune" | "tune_of" | "threshold"):
            return True
        case ast.Name(id=name) | ast.alias(name=name):
            return name in {*KINDS, "SearchingQuestion"}
        case ast.Compare(left=key) | ast.Subscript(slice=key):
            return is_section(key)
        case ast.Call(func=ast.Attribute(attr="get") | ast.Name(id="getattr"), args=arguments):
            return any(map(is_section, arguments))
    return False


def test_nothing_outside_the_questions_asks_which_one_a_spec_has():
    found = []
    for path in (path for package in PACKAGES for path in (ROOT / package).rglob("*.py")):
        name = path.relative_to(ROOT).as_posix()
        text = path.read_text()
        if name.startswith((*INSIDE, QUOTES)) or not re.search("tune|threshold|Question", text):
            continue
        for node in filter(asks, ast.walk(ast.parse(text))):
            if not (name == READS_TUNE and getattr(node, "attr", "").startswith("tune")):
                found.append(f"{name}:{node.lineno}")
    assert found == []


def test_the_page_does_not_ask_either():
    scripts = list((ROOT / "api").rglob("static/js/**/*.js"))
    assert scripts
    assert [s.name for s in scripts if re.search(r"\.(tune|threshold)\b", s.read_text())] == []


@pytest.mark.parametrize(
    ("sections", "views", "opening", "searches", "no_winners"),
    [
        ({}, set(), "grid", 0, "was not tuned"),
        (TUNE, {"tuning", "trials"}, "tuning", 1, "has not ended"),
        (THRESHOLD, {"thresholds"}, "thresholds", 1, "has not ended"),
        (TUNE | THRESHOLD, {"thresholds", "trials"}, "thresholds", 1, "has not ended"),
    ],
)
def test_each_question_answers_for_itself(sections, views, opening, searches, no_winners):
    planned = plan(Spec.check(BASE | sections))
    question = question_of(planned.spec.model_dump(mode="json", exclude_none=True))
    assert (question.views, question.opening.text) == (views, opening)
    assert question.view_defaults.get("metric") == ("ert" if "tune" in sections else None)
    assert (len(planned.searches()), len(planned.fixed)) == (searches, 1 - searches)
    assert planned.with_searches({}).entries == planned.entries
    (stored,) = CellTable(planned.table_of(planned.entries)).everything()
    assert stored.step[:4] == planned.entries[0].step[:4]
    with pytest.raises(Conflict, match=no_winners):
        planned.winners()


@pytest.mark.parametrize("method", catalogue.built_in().methods)
@pytest.mark.parametrize("length", [{"steps": 50}, {"budget": 10**7}])
def test_cells_along_n_are_those_that_are_planned_one_by_one(method, length):
    def entries(**sizes):
        found = plan(Spec.check(BASE | {"method": method} | length | sizes)).entries
        return {entry.cell.id: entry for entry in found}

    sizes = [8, 9, 300]
    alone = [entries(m=m, N=N) for m in (1, 2) for N in sizes]
    together = entries(m=[1, 2], N=sizes)
    assert list(together.items()) == list({k: e for one in alone for k, e in one.items()}.items())


@pytest.mark.parametrize("lr", [0.25, "1 / N"])
def test_a_given_parameter_is_in_each_cell_along_n(lr):
    entries = plan(Spec.check(BASE | {"N": [2, 4, 8], "grid": {"lr": lr}})).entries
    expected = [0.25] * 3 if lr == 0.25 else [0.5, 0.25, 0.125]
    assert [entry.cell.params["lr"] for entry in entries] == expected
    assert all(entry.cell == entry.cell.replace() for entry in entries)


def test_a_later_n_is_held_to_the_limits():
    with pytest.raises(SpecError, match="points; the limit is"):
        plan(Spec.check(BASE | {"N": [2, 2**31]}))
