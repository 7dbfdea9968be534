"""The page shows what a sweep found, and compares by any metric."""

import io

import pandas as pd
from playwright.sync_api import expect

from tests.api.web.test_downloads import download
from tests.browsers import link


def test_solutions_are_drawn_listed_by_the_page_and_saved_whole(page, client):
    function = {"name": "rastrigin", "shift": "none"}
    sweep = client.submit(method="gd", function=function, m=3, runs=70).wait(progress=False)
    answer = sweep.solutions()
    assert answer.total > 50
    page.goto(f"/#/sweeps/{sweep.id}?gap=1")
    link(page, "Solutions").click()
    expect(page.locator(".chart")).to_contain_text("70 ended at a solution")
    expect(page.locator("tbody tr")).to_have_count(50)
    link(page, "Next").click()
    expect(page.locator("tbody tr")).to_have_count(answer.total - 50)
    expect(page.locator("tbody td").last).to_have_text(answer.tables()[0].rows[-1][-1])
    assert len(pd.read_csv(io.StringIO(download(page, "This view as CSV")))) == answer.total


def test_a_comparison_offers_its_metric_and_its_correction(page, small):
    page.goto(f"/#/sweeps/{small.id}?view=comparison")
    expect(page.locator(".chart")).to_contain_text("2 pairs within each problem")
    page.get_by_label("Metric").select_option("final_gap")
    expect(page.locator(".chart")).to_contain_text("Wilcoxon")
    page.get_by_role("combobox", name="Correction").select_option("all")
    expect(page.locator(".chart")).to_contain_text("correction for 4 pairs")
