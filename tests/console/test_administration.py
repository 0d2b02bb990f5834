"""Warehouses, principals, roles, grants and the audit trail."""

import json
import os
import shlex
import subprocess

from playwright.sync_api import expect

from console.scene import marked
from support.access import Principal, fresh_name, owner_of, sign_in
from support.catalog import Warehouse


def test_the_storage_check_names_a_failure(admin, scene, lake):
    warehouse = Warehouse.new(scene.table.client, lake)
    admin.open(warehouse, "settings").click("Check storage…"), admin.click("Check")
    admin.shows("The storage check passed")
    admin.confirm("Close")
    warehouse.directory.rename(lake / fresh_name("moved"))
    warehouse.directory.write_text("no directory")
    admin.allow(400)
    admin.click("Check storage…"), admin.click("Check")
    expect(admin.dialog.get_by_role("alert")).to_contain_text("write")
    admin.click("Cancel"), admin.act("Drop…", "Drop")
    warehouse.load().fails(404)


def test_a_change_keeps_a_stores_settings_however_they_were_spelt(admin, scene):
    storage = {"tenant-id": "t", "client-id": "c", "authority-host": "https://login.test", "delegation": "NONE"}
    shown = scene.warehouse.load().ok() | {"location": "abfss://lake@account.dfs.test/prod", "storage": storage}
    admin.page.route(f"**{scene.warehouse.management_path}", lambda route: route.fulfill(json=shown))
    admin.open(scene.warehouse, "settings").click("Change…")
    command = admin.dialog.locator("pre")

    def would_save():
        return json.loads(shlex.split(command.text_content())[-1])["storage"]

    assert would_save() == storage | {"identity": "service-principal", "delegation": "none"}
    admin.fill({"Serac's identity": "workload-identity"})
    assert would_save() == {"identity": "workload-identity", "delegation": "none"}


def test_a_principals_whole_life(admin, server):
    name = marked(fresh_name("etl"))

    def shown_secret():
        credential = admin.page.get_by_role("group", name="Credential").text_content()
        admin.confirm("Close")
        return credential.split(":")

    admin.follow("Principals").click("New principal…"), admin.fill({"Name": name}), admin.click("Create")
    first = shown_secret()
    sign_in(server.client, *first).ok()
    admin.click("New secret…"), admin.click("Make a secret")
    second = shown_secret()
    admin.act("Retire…", "Retire", within=admin.card("Secrets").locator("tbody tr").filter(has_not_text="never"))
    assert [sign_in(server.client, *each).status for each in (first, second)] == [401, 200]
    assert second[1] not in admin.page.content()
    admin.act("Disable…", "Disable")
    assert sign_in(server.client, *second).status == 401
    admin.act("Enable…", "Enable").act("Delete…", "Delete")
    Principal(server.client, name).load().fails(404)


def test_a_role_gives_access_and_the_console_says_why(admin, server, scene):
    role, bob = marked(fresh_name("auditors")), Principal.new(server, marked(fresh_name("bob")))

    def explain():
        admin.open(scene.table, "access").fill({"Principal": bob.name, "Privilege": "read"})
        admin.click("Explain")

    explain(), admin.shows(f"{bob.name} may not read")
    admin.follow("Roles").act("New role…", "Create", {"Name": role}).act(
        "Add a member…", "Add", {"Principal": bob.name}
    )
    role_page = admin.page.url.partition("#")[2]
    admin.open(scene.namespace, "access").act("Grant…", "Grant", {"To a": "role", "Name": role})
    assert scene.table.via(bob).exists()
    explain(), admin.shows(f"the role {role} has read on namespace")
    admin.audit()
    admin.act("Revoke…", "Revoke", within=admin.row(role))
    assert not scene.table.via(bob).exists()
    admin.open(role_page).act("Remove…", "Remove").shows("No members.")
    assert role not in admin.act("Delete…", "Delete").names("Roles")


def test_an_owner_manages_their_own_table_alone(admin, reader, scene):
    reader.open(scene.table, "access").click("Explain")
    reader.shows("You may describe", scene.role.name)
    admin.open(scene.table, "access").act("Change…", "Change the owner", {"New owner": scene.reader.name})
    assert owner_of(scene.table) == scene.reader.name
    reader.open(scene.table, "access").shows("No grants.", "Grants further up")
    assert {"Drop…", "Grant…"} <= reader.buttons()
    assert "Drop…" not in reader.open(scene.view).buttons()
    assert reader.open("/access").names("Owned objects") == [scene.table.name]


def test_the_curl_command_does_what_the_action_would(admin, server, scene):
    admin.open(scene.namespace).click("New namespace…"), admin.fill({"Name": marked("by curl")})
    subprocess.run(["sh", "-c", admin.curl()], env={"PATH": os.environ["PATH"], "TOKEN": server.token}, check=True)
    assert scene.warehouse.namespace(marked("sales"), marked("by curl")).exists()


def test_the_audit_trail_is_newest_first_and_filters(admin, scene):
    scene.reader.grant("create", scene.inner)
    scene.inner.via(scene.reader).new_table(marked("by the reader"))

    def filtered(fields):
        admin.fill(fields)
        return [cells[2].partition(" (")[0] for cells in admin.confirm("Filter").cells("Events")]

    admin.follow("Audit trail", admin.page.get_by_role("banner"))
    assert filtered({"Warehouse": scene.warehouse.name})[:3] == ["Table created", "Grant added", "Grant added"]
    assert filtered({"Kind": "view"}) == ["View created"]
    assert filtered({"Kind": "", "Made by": scene.reader.name}) == ["Table created"]
    admin.click("Details"), admin.shows(marked("by the reader"), "change-id"), admin.click("Close")
    admin.fill({"Until": "2020-01-01T00:00"})
    admin.confirm("Filter").shows("No event matches")

    events = admin.open(scene.table, "history").follow("All its events").cells("Events")
    assert [cells[2] for cells in events] == ["Table committed"] * 7 + ["Table created"]
