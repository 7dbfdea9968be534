"""The web page's first view, from opening its address until Chromium has painted it."""

import statistics
import time

from benchmarks.harness import row, service, table
from tests.browsers import CHROMIUM, chromium

SPEC = {"method": "sa_peds", "function": "ackley", "m": [1, 2, 3, 4], "N": 2, "steps": 2}
#: The values of each of two parameters, and the runs of a cell.
SIZES = [(5, 100), (5, 10_000), (50, 100)]
PAINTED = """(selector) => new Promise((done) => {
    const look = () => document.querySelector(selector)
        ? requestAnimationFrame(() => setTimeout(() => done(performance.now())))
        : setTimeout(look, 2);
    look();
})"""


def first_view(browser, server, address, selector):
    """Return the median milliseconds with an empty cache, and with a filled one."""
    signed_in = {
        "origin": server.url,
        "localStorage": [{"name": "optsweep.token", "value": server.token}],
    }
    times = []
    for _ in range(3):
        with browser.new_context(storage_state={"origins": [signed_in]}) as profile:
            pair = []
            for _ in "empty", "filled":
                with profile.new_page() as page:
                    page.goto(f"{server.url}/#/{address}", wait_until="commit")
                    pair.append(page.evaluate(PAINTED, selector))
            times.append(pair)
    return [f"{statistics.median(column):,.0f} ms" for column in zip(*times, strict=True)]


def submit(client, values, runs):
    axis = {"log": [0.01, 1], "num": values}
    sweep = client.submit(**SPEC, grid={"lr": axis, "sigma": axis}, runs=runs)
    return sweep.wait(progress=False), len(SPEC["m"]) * values**2


def main():
    if CHROMIUM is None:
        print("\nThe web page was not timed: Chromium is not installed.")
        return
    table("The web page's first view", "view", "empty cache", "filled cache")
    with service() as (server, client), chromium() as browser:
        with server.http() as http:
            began = time.perf_counter()
            http.get("/static/vega.js").raise_for_status()
            bundling = time.perf_counter() - began
        for values, runs in SIZES:
            sweep, cells = submit(client, values, runs)
            times = first_view(browser, server, f"sweeps/{sweep.id}?x=lr&y=sigma", ".chart")
            row(f"heatmap of {cells:,} cells, {cells * runs:,} runs", *times)
        row("list of sweeps", *first_view(browser, server, "", "tbody tr"))
    print(f"\nBundling Vega, once for a data folder: {bundling:.1f} s")


if __name__ == "__main__":
    main()
