"""The console in Chromium, which can reach loopback alone."""

import re
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from engines.programs import installed
from support import require_tool

PATIENCE_MS = 60_000
WIDE, NARROW = {"width": 1280, "height": 800}, {"width": 375, "height": 700}
# Whatever parses this as markup, a URL or a shell's word leaves a trace.
MARKUP = """<img src=x onerror=alert(1)>"'&amp; %41+#?/\\$(x) é"""

_REFUSED = re.compile(r"Failed to load resource: (?:the server responded with a status of (\d+)|net::)")
_SETTLED = "document.querySelector('main h1') && !document.querySelector('[aria-busy]')"


@contextmanager
def chromium():
    program = require_tool("chromium", "run scripts/install-packages console")
    isolated = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program, args=isolated) as browser:
        yield browser


@cache
def _axe():
    return (installed("node-env", Path(__file__).parent / "tools") / "node_modules/axe-core/axe.min.js").read_text()


def address_of(handle, tab=""):
    return handle.management_path.removeprefix("/management/v1") + (tab and f"/{tab}")


class Console:
    """One tab. Closing it fails if the browser logged an error that the test did not allow for."""

    def __init__(self, browser, url, **options):
        self.url = f"{url}/ui/"
        self.context = browser.new_context(**{"viewport": WIDE, "timezone_id": "UTC"} | options)
        self.context.set_default_timeout(PATIENCE_MS)
        self.page = self.context.new_page()
        self.main = self.page.locator("main")
        self.dialog = self.page.get_by_role("dialog")
        self.errors, self.requests = [], []
        self.allowed_statuses = set()
        self.page.on("console", self._note_message)
        self.page.on("pageerror", lambda error: self.errors.append(error.stack))
        self.page.on("dialog", lambda alert: (self.errors.append(f"alert: {alert.message}"), alert.dismiss()))
        self.page.on("request", lambda request: self.requests.append(request.url))

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        self.context.close()
        assert failure or not self.errors, self.errors

    def _note_message(self, message):
        refused = _REFUSED.match(message.text)
        if message.type in ("error", "warning") and not (refused and int(refused[1] or 0) in self.allowed_statuses):
            self.errors.append(f"{message.text} at {message.location['url']}")

    def allow(self, *statuses):
        """Chromium logs each refused request. 0 stands for no answer."""
        self.allowed_statuses.update(statuses)

    def settle(self):
        self.page.locator("main h1").wait_for()
        self.page.wait_for_function(f"() => {_SETTLED}")
        return self

    def open(self, target="/", tab=""):
        """An address, or a handle from `support.catalog`."""
        address = f"#{target if isinstance(target, str) else address_of(target, tab)}"
        if not self.page.url.startswith(self.url):
            self.page.goto(self.url + address)
            return self.settle()
        go = """address => new Promise(done => {
            const isSame = address === location.hash;
            addEventListener(isSame ? "refresh" : "hashchange", () => done(), {once: true});
            if (isSame) dispatchEvent(new Event("refresh")); else location.hash = address;
        })"""
        self.page.evaluate(go, address)
        return self.settle()

    def sign_in(self, token):
        self.open()
        self.fill({"Token": token})
        self.page.keyboard.press("Enter")
        expect(self.page.get_by_role("button", name="Sign out")).to_be_visible()
        return self.settle()

    def _top(self):
        return self.dialog if self.dialog.count() else self.main

    def card(self, title):
        return self.main.locator("section").filter(has=self.page.get_by_role("heading", name=title, exact=True))

    def row(self, text, within=None):
        return (within or self.main).get_by_role("row").filter(has_text=text)

    def cells(self, table):
        """The texts of a table's rows."""
        found = self.page.get_by_role("table", name=table, exact=True)
        found.wait_for()
        read = "table => [...table.tBodies[0].rows].map(row => [...row.cells].map(cell => cell.textContent))"
        return found.evaluate(read)

    def names(self, table):
        return [cells[0] for cells in self.cells(table)]

    def click(self, label, within=None):
        (within or self._top()).get_by_role("button", name=label, exact=True).click()

    def follow(self, label, within=None):
        shown = self.page.query_selector("main h1")
        (within or self.page).get_by_role("link", name=label, exact=True).click()
        shown.wait_for_element_state("hidden")
        return self.settle()

    def fill(self, fields):
        for label, value in fields.items():
            field = self._top().get_by_label(label, exact=True).locator("visible=true")
            if isinstance(value, bool):
                field.set_checked(value)
            elif field.evaluate("field => field.tagName") == "SELECT":
                field.select_option(value)
            else:
                field.fill(value)

    def confirm(self, verb):
        """Carries out the dialog's action, and waits for the page that follows."""
        shown = self.page.query_selector("main h1")
        self.click(verb)
        shown.wait_for_element_state("hidden")
        return self.settle()

    def act(self, button, verb, fields=None, within=None):
        self.click(button, within)
        self.fill(fields or {})
        self.audit()
        return self.confirm(verb)

    def curl(self):
        self._top().get_by_text("Show as curl").click()
        return self._top().get_by_role("group", name="curl command").text_content()

    def shows(self, *texts):
        for text in texts:
            expect(self._top()).to_contain_text(text)

    def buttons(self):
        return set(self.main.get_by_role("button").all_text_contents())

    def audit(self):
        """No name became an element, nothing sticks out sideways, and axe finds nothing serious."""
        assert self.page.locator("img:not(.brand img)").count() == 0
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth"), self.page.url
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(_axe())
        found = self.page.evaluate("axe.run({resultTypes: ['violations'], preload: false}).then(r => r.violations)")
        serious = [(each["id"], each["nodes"][0]) for each in found if each["impact"] in ("serious", "critical")]
        assert not serious, [(self.page.url, rule, node["html"], node["failureSummary"]) for rule, node in serious]
