"""What is typed into the controls reaches the view, and its downloads."""

import io

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browsers import button, link


def test_a_cost_and_targets_are_typed_in(page, small):
    page.goto(f"/#/sweeps/{small.id}?view=ecdf")
    for label, text in ("Targets", "20, 15"), ("Within cost", "400"):
        page.get_by_label(label, exact=True).fill(text)
        page.get_by_label(label, exact=True).press("Enter")
    chart = page.locator(".chart")
    expect(chart).to_contain_text("gap ≤ 20, gap ≤ 15")
    expect(chart).to_contain_text("as if it had ended at a cost of 400")

    link(page, "Convergence").click()
    expect(chart).to_contain_text("Best gap so far")
    expect(chart).to_contain_text("as if it had ended at a cost of 400")
    expect(page.get_by_label("Within cost")).to_have_value("400")
    expect(page.get_by_label("Targets", exact=True)).to_be_hidden()


def test_a_cells_charts_are_downloaded_without_what_they_would_ignore(page, small):
    cell = small.cell_id(method="peds", m=2, N=4)
    page.goto(f"/#/sweeps/{small.id}/cells/{cell}?distance=3")
    expect(page.locator(".chart")).to_have_count(2)
    button(page, "Download").click()
    with page.expect_download() as started:
        button(page, "Convergence as CSV").click()
    table = pd.read_csv(io.StringIO(started.value.path().read_text()))
    expected = small.convergence(method="peds", m=2, N=4).to_pandas()
    assert table["median"].tolist() == pytest.approx(expected["median"].tolist(), nan_ok=True)
