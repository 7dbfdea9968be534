"""The installed Chromium, for tests and benchmarks."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
#: With these, the browser asks the network for nothing of its own.
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=CHROMIUM,
            args=QUIET,
            ignore_default_args=["--disable-back-forward-cache"],
        )


def link(page, name):
    return page.get_by_role("link", name=name, exact=True)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def squares(page):
    return page.locator(".mark-rect > [role=link]")


def numbers(page):
    return page.locator(".role-mark.mark-text > text")


def click_middle(page, mark):
    """Click as a user does, on whatever is uppermost: a square's number lies over it."""
    expect(mark).to_be_visible()
    mark.click(force=True)
