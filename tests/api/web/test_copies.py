"""The page hands back all of what it was given: a spec as it was typed, and every row of a list."""

import io

import pandas as pd
from playwright.sync_api import expect

from tests.api.web.test_downloads import download
from tests.browsers import link

TYPED = """\
# Sixty step sizes
method: gd
function: ackley
m: 1
grid: {lr: {log: [1e-3, 1], num: 60}}
steps: 1
runs: 1
"""


def test_a_list_downloads_whole_and_a_copy_is_as_typed(page, http, client):
    sweep = client.sweep(http.post("/v1/sweeps", content=TYPED).json()["id"]).wait(progress=False)
    page.goto(f"/#/sweeps/{sweep.id}?view=cells&offset=50")
    expect(page.get_by_text("51–60 of 60")).to_be_visible()
    assert len(pd.read_csv(io.StringIO(download(page, "This view as CSV")))) == 60
    assert download(page, "This view as LaTeX").count("ackley &") == 60

    page.keyboard.press("Escape")
    link(page, "Edit a copy").click()
    expect(page.locator("textarea")).to_have_value(TYPED)
