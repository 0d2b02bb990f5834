"""Replies that come late, and pages that have grown old."""

from playwright.sync_api import expect

from support.access import Principal

REFUSAL = {"error": {"code": 401, "type": "NotAuthorizedException", "message": "It has expired"}}


def held(console, pattern, cause):
    """The first such request after `cause`, which waits until the test lets it go."""
    routes = []
    console.page.route(pattern, lambda route: route.continue_() if routes else routes.append(route))
    cause()
    while not routes:
        console.page.wait_for_timeout(20)
    return routes[0]


def test_an_action_that_ends_after_its_dialog_says_how_and_leads_nowhere(admin, scene):
    admin.allow(409)
    for dropped, notice in ((scene.namespace, "failed: "), (scene.view, "Dropped")):
        admin.open(dropped).click("Drop…")
        drop = held(admin, lambda url: "/management/" not in url, lambda: admin.click("Drop"))
        admin.open("/audit")
        drop.continue_()
        expect(admin.page.get_by_role("status")).to_contain_text(notice)
        assert admin.page.evaluate("location.hash") == "#/audit"


def test_a_dry_run_of_other_values_is_not_shown(admin, scene):
    admin.open(scene.namespace, "dropped").click("Undrop…")
    dry_run = held(admin, "**/undrop", lambda: admin.click("Dry run"))
    admin.fill({"Name": scene.table.name})
    dry_run.continue_()
    assert "What would happen" not in admin.settle().dialog.text_content()


def test_late_replies_neither_revive_a_session_nor_end_the_next(stranger, server):
    def sign_out():
        stranger.click("Sign out", stranger.page)
        stranger.shows("With a token")

    def go_to_audit():
        stranger.page.get_by_role("banner").get_by_role("link", name="Audit trail").click()

    principal = Principal.new(server)
    stranger.allow(401)
    stranger.open().fill({"Client id": principal.client_id, "Client secret": principal.secret})
    stranger.page.keyboard.press("Enter")
    stranger.shows("No recent changes")
    events = held(stranger, "**/events?*", go_to_audit)
    stranger.page.clock.set_system_time(stranger.page.evaluate("Date.now() / 1000") + 3000)
    renewal = held(stranger, "**/oauth/tokens", stranger.page.go_back)
    sign_out()
    with stranger.page.expect_response("**/whoami"):
        renewal.continue_()
    assert stranger.page.evaluate("sessionStorage.length") == 0

    stranger.sign_in(server.token)
    with stranger.page.expect_request_finished(lambda request: request == events.request):
        events.fulfill(status=401, json=REFUSAL)
    stranger.open("/roles").shows("All roles")


def test_a_form_does_not_overwrite_what_it_has_not_shown(admin, scene):
    def is_refused(verb, why):
        admin.click(verb)
        expect(admin.dialog.get_by_role("alert")).to_contain_text(why)

    scene.namespace.put_policy({"compact": {}}).ok()
    admin.open(scene.namespace, "maintenance").click("Limits…")
    scene.namespace.put_policy({"compact": {"enabled": False}}).ok()
    is_refused("Save", "has been changed")
    assert scene.namespace.policy() == {"compact": {"enabled": False}}

    admin.open(scene.warehouse, "settings").click("Change…")
    changed = scene.warehouse.put(purge_grace_seconds=10**7).ok()
    is_refused("Check and save", "has been changed")
    admin.open().click("Add a warehouse…")
    admin.fill({"Name": scene.warehouse.name, "Location": scene.warehouse.location})
    is_refused("Check and save", "already a warehouse")
    assert scene.warehouse.load().ok() == changed
