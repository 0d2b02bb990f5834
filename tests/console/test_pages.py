"""What holds for every page: its address, its states, its looks, and that names stay text."""

from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from console.browser import MARKUP, NARROW, WIDE, Console, address_of
from console.scene import SQL, marked
from support import scaled
from support.access import Principal

LOOKS = {"light": (WIDE, "light"), "dark and narrow": (NARROW, "dark")}
LOOKS |= scaled({}, {"dark": (WIDE, "dark"), "narrow": (NARROW, "light")})
CHANGES = "…"


def pages_for_readers(scene):
    """Each with a text that it shows."""
    tabs = {
        scene.warehouse: {
            "": marked("sales"),
            "health": "Tables, worst first",
            "dropped": marked("returns"),
            "access": "Why can",
            "connect": "spark.sql",
        },
        scene.namespace: {
            "": marked("totals"),
            "properties": marked("value"),
            "maintenance": "Policy",
            "dropped": marked("returns"),
            "access": "Owner",
        },
        scene.inner: {"": "No tables."},
        scene.table: {
            "": marked("value"),
            "schema": marked("note"),
            "snapshots": marked("tag"),
            "health": "Small files",
            "history": "Committed",
            "maintenance": "Policy",
            "access": "Owner",
        },
        scene.view: {"": SQL, "history": "Created", "access": "Owner"},
        scene.function: {"": SQL, "access": "Owner"},
    }
    pages = {address_of(handle, tab): text for handle, each in tabs.items() for tab, text in each.items()}
    pages[f"/search?q={quote(MARKUP, safe='')}"] = "Names like"
    return pages | {"/": "Recent changes", "/audit": marked("orders"), "/access": "read"}


def pages_for_administrators(scene):
    job = scene.table.run_job("expire-snapshots", dry_run=True)
    return pages_for_readers(scene) | {
        address_of(scene.warehouse, "maintenance"): marked("orders"),
        address_of(scene.warehouse, "settings"): scene.warehouse.location,
        "/jobs": marked("orders"),
        f"/jobs/{job['id']}": marked("orders"),
        "/principals": "reader",
        "/roles": "analysts",
        scene.reader.path.removeprefix("/management/v1"): scene.role.name,
        scene.role.path.removeprefix("/management/v1"): scene.reader.name,
    }


@pytest.mark.parametrize("look", LOOKS)
def test_every_page_as_an_administrator(browser, server, scene, look):
    viewport, scheme = LOOKS[look]
    with Console(browser, server.url, viewport=viewport, color_scheme=scheme) as console:
        console.open().audit()
        console.sign_in(server.token)
        for address, text in pages_for_administrators(scene).items():
            console.open(address).shows(text)
            expect(console.main.get_by_role("alert")).to_have_count(0)
            console.audit()
        assert [url for url in console.requests if not url.startswith(f"{server.url}/")] == []


def test_every_page_as_a_reader(reader, scene):
    for address, text in pages_for_readers(scene).items():
        reader.open(address).shows(text)
        assert scene.hidden.namespace.levels[0] not in reader.main.text_content(), address
        assert {label for label in reader.buttons() if label.endswith(CHANGES)} <= {"Undrop…"}, address
        reader.audit()
    sections = reader.page.get_by_role("navigation", name="Sections").get_by_role("link")
    assert sections.all_text_contents() == ["Catalog", "Audit trail", "Access"]


@pytest.mark.parametrize("privilege, on", [("describe", "table"), ("create", "namespace"), ("manage", "function")])
def test_no_tab_fails_for_the_holder_of_one_grant(stranger, server, scene, privilege, on):
    granted = getattr(scene, on)
    stranger.sign_in(Principal.new(server).grant(privilege, granted).token)
    tabs = stranger.page.get_by_role("navigation", name="Tabs").get_by_role("link")
    for handle in {scene.warehouse, scene.namespace, granted}:
        stranger.open(handle)
        for address in [tab.get_attribute("href") for tab in tabs.all()]:
            assert stranger.open(address[1:]).main.get_by_role("alert").all_text_contents() == [], address
    stranger.open(scene.warehouse, "connect").shows("Add the bundle")


def test_an_address_survives_a_reload_and_the_back_button(admin, scene):
    admin.open(scene.table).follow("Schema").page.reload()
    admin.settle().shows(marked("note"))
    assert admin.page.title() == f"{scene.table.name} · Serac"
    admin.page.go_back()
    admin.shows("Partitioned by")


def test_what_is_missing_or_forbidden_says_so(reader, scene):
    reader.allow(403, 404)
    for address, title in {
        address_of(scene.hidden): "Not found",
        address_of(scene.dropped): "Not found",
        address_of(scene.table, "nothing"): "Not found",
        "/nothing": "Not found",
        "/warehouses/%zz": "This page cannot be shown",
        "/principals": "Not allowed",
    }.items():
        expect(reader.open(address).main.get_by_role("heading")).to_have_text(title)
    reader.audit()


def test_a_slow_page_says_so_and_a_failed_one_can_be_tried_again(admin, scene):
    held = []
    admin.page.route("**/health", lambda route: held.append(route))
    admin.open(scene.table).page.get_by_role("link", name="Health").click()
    admin.shows("Loading…")
    while not held:
        admin.page.wait_for_timeout(20)
    admin.allow(0)
    held[0].abort()
    admin.shows("Serac cannot be reached")
    admin.page.unroute("**/health")
    admin.click("Try again")
    admin.shows("Small files")


def test_the_keyboard_alone_finds_and_drops_a_table(admin, scene):
    def tab_to(text):
        for _ in range(30):
            admin.page.keyboard.press("Tab")
            if admin.page.evaluate("document.activeElement.textContent") == text:
                return admin.page.keyboard.press("Enter")
        pytest.fail(f"Tab never reaches {text}")

    admin.page.keyboard.press("/")
    admin.page.keyboard.type(f"{scene.warehouse.name} spies\n")
    admin.shows(scene.hidden.name)
    tab_to(scene.hidden.name)
    admin.shows("Partitioned by")
    tab_to("Drop…")
    admin.shows("Queries and writers will no longer find it")
    admin.page.keyboard.press("Enter")
    expect(admin.dialog).to_have_count(0)
    assert scene.hidden.exists()
    admin.page.keyboard.press("Enter")
    tab_to("Drop")
    expect(admin.main).to_contain_text("No tables.")
    assert not scene.hidden.exists()


def test_the_chosen_theme_is_kept(admin):
    def background():
        return admin.page.evaluate("getComputedStyle(document.body).backgroundColor")

    light = background()
    admin.page.get_by_role("button", name="Switch between light and dark").click()
    admin.page.reload()
    admin.settle()
    assert background() != light


def test_the_browser_would_refuse_markup(stranger):
    stranger.open()
    attempt = "() => { try { document.body.innerHTML = '<b>x</b>'; } catch (error) { return error.name; } }"
    assert stranger.page.evaluate(attempt) == "TypeError"
    stranger.page.wait_for_timeout(100)
    assert all("Trusted" in error for error in stranger.errors)
    stranger.errors.clear()
