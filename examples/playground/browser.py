"""Driving the built page in Chromium, with Playwright. The tests use this too.

This command builds the page and prints its compressed size. Then it measures the time from opening the page to the
answer of its first query, in a browser that has nothing cached:

    python -m examples.playground.browser
"""

import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import ThreadingHTTPServer
from time import perf_counter

from playwright.sync_api import Browser, sync_playwright

from examples.playground.build import DEFAULT_FOLDER, build, compressed_size
from examples.playground.server import make_server

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
TRIALS = 3


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])


@contextmanager
def in_background(server: ThreadingHTTPServer) -> Iterator[str]:
    """Run a server, and give its address."""
    with server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


def seconds_to_first_answer(browser: Browser, address: str) -> float:
    with browser.new_context() as context:
        page = context.new_page()
        started = perf_counter()
        page.goto(address)
        page.get_by_role("button", name="Run", exact=True).click()
        page.locator(".result").wait_for()
        return perf_counter() - started


def main() -> None:
    build(DEFAULT_FOLDER)
    print(f"The download is {compressed_size(DEFAULT_FOLDER) / 1e6:.1f} MB compressed.")
    with in_background(make_server(DEFAULT_FOLDER, 0)) as address, chromium() as browser:
        for _ in range(TRIALS):
            print(f"The first query was answered after {seconds_to_first_answer(browser, address):.1f} seconds.")


if __name__ == "__main__":
    main()
