"""A real browser on the real server. A test fails on a console error, an outside request or a serious axe finding."""

import shutil
from urllib.parse import urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.conf import settings
from django.db import connections
from django.urls import resolve
from playwright.sync_api import expect, sync_playwright

PATIENCE_MS = 20_000


def _press_only_once_loaded(page):
    """A page's text is there before its scripts have run, and a shortcut pressed in between is lost."""
    press = page.keyboard.press

    def press_once_loaded(key):
        page.wait_for_load_state()
        press(key)

    page.keyboard.press = press_once_loaded


class Visitor:
    """Opens pages as members of the cast, and keeps what went wrong."""

    def __init__(self, browser, origin, cast):
        self.browser, self.origin, self.cast = browser, origin, cast
        self.pages, self.faults, self.expected_statuses = [], [], set()

    def __call__(self, name, path="/", *, dark=False, width=1280):
        """A Playwright page, signed in as `name` (None for a stranger), at `path`."""
        context = self.browser.new_context(
            base_url=self.origin, viewport={"width": width, "height": 800}, color_scheme="dark" if dark else "light"
        )
        context.set_default_timeout(PATIENCE_MS)
        if name:
            session = self.cast[name].client.cookies[settings.SESSION_COOKIE_NAME]
            context.add_cookies([{"name": session.key, "value": session.value, "url": self.origin}])
        context.route(lambda url: not url.startswith(self.origin + "/"), self._outside)
        page = context.new_page()
        page.on("console", self._console)
        page.on("pageerror", lambda error: self.faults.append(f"script error: {error}"))
        _press_only_once_loaded(page)
        self.pages.append(page)
        page.goto(path)
        return page

    def expect_status(self, status):
        """Chromium reports every 4xx answer as a console error; this one is the test's purpose."""
        self.expected_statuses.add(status)

    def check(self, page):
        """Runs axe on the page as it is now. Each page is also checked when the test ends."""
        results = Axe().run(page, context={"exclude": ["#api-docs"]}).response["violations"]
        self.faults += [
            f"axe {found['id']} at {resolve(urlsplit(page.url).path).url_name}: {node['html'][:200]}"
            for found in results
            if found["impact"] in ("serious", "critical")
            for node in found["nodes"]
        ]

    def _outside(self, route):
        self.faults.append(f"outside request: {route.request.url}")
        route.abort()

    def _console(self, message):
        expected = any(f"status of {status}" in message.text for status in self.expected_statuses)
        if message.type == "error" and not expected:
            self.faults.append(f"console: {message.text} ({message.location['url']})")


@pytest.fixture(scope="module")
def chromium():
    # Playwright keeps an event loop running in this thread, which Django mistakes for async code.
    # The scope is one module so that the loop is gone when other tests start loops of their own.
    # Inside the loop Django has other connections, and only those are closed when a test resets the database.
    connections.close_all()
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        expect.set_options(timeout=PATIENCE_MS)
        executable = shutil.which("chromium")
        assert executable, "The browser tests need Chromium: apt install chromium"
        yield playwright.chromium.launch(executable_path=executable)
        connections.close_all()


@pytest.fixture
def visit(chromium, live_server, transactional_db, cast):
    visitor = Visitor(chromium, live_server.url, cast)
    yield visitor
    try:
        for page in visitor.pages:
            page.wait_for_load_state()
            visitor.check(page)
    finally:
        for page in visitor.pages:
            page.context.close()
    assert not visitor.faults, "\n".join(visitor.faults)
