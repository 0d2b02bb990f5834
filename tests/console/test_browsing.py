"""Finding things, and what the pages of tables, views and functions show."""

from playwright.sync_api import expect

from console.browser import MARKUP
from console.scene import SQL, column, marked, schema
from support import bodies
from support.bodies import update
from support.files import write_foreign_table


def test_a_reader_walks_down_to_a_table_and_back(reader, scene):
    reader.open().follow(scene.warehouse.name, reader.card("Warehouses"))
    assert reader.names("Namespaces") == [marked("sales")]
    reader.follow(marked("sales"))
    listed = [reader.names(kind) for kind in ("Tables", "Namespaces", "Views", "Functions")]
    assert listed == [[marked(name)] for name in ("orders", "eu", "totals", "double")]
    reader.follow(scene.table.name).follow(marked("sales")).follow(scene.function.name).shows("(x int) → int", SQL)


def test_search_respects_grants(admin, reader, scene):
    for console, names in ((admin, [scene.table.name, scene.hidden.name]), (reader, [scene.table.name])):
        console.page.get_by_role("searchbox").fill(f"{scene.warehouse.name} ORDERS")
        console.page.keyboard.press("Enter")
        assert console.names("Results") == names
    reader.follow(scene.table.name).shows("Partitioned by")
    reader.open("/search?q=spies").shows("Nothing that you may see")


def test_a_long_list_comes_in_pages(admin, scene):
    names = [scene.inner.new_table(f"t{number:02}").name for number in range(60)]
    assert admin.open(scene.inner).names("Tables") == names[:50]
    admin.click("Show more")
    admin.shows("t59")
    assert admin.names("Tables") == names
    expect(admin.main.get_by_role("button", name="Show more")).to_be_hidden()


def test_the_overview_has_the_layout_and_charts(reader, scene):
    spec = {"spec-id": 1, "fields": [{"source-id": 1, "field-id": 1000, "name": "b", "transform": "bucket[8]"}]}
    order = {"source-id": 2, "transform": "identity", "direction": "desc", "null-order": "nulls-last"}
    scene.table.commit(
        *(update("add-spec", spec=spec), update("set-default-spec", spec_id=-1)),
        update("add-sort-order", sort_order={"order-id": 1, "fields": [order]}),
        update("set-default-sort-order", sort_order_id=-1),
    ).ok()
    reader.open(scene.table).shows("6,000", "6 MiB", f"bucket[8]({marked('id')})", f"{marked('note')} desc nulls last")
    assert [marked("key"), marked("value")] in reader.cells("Properties")
    assert [chart.get_attribute("aria-label") for chart in reader.main.get_by_role("img").all()] == [
        "Size: from 1 MiB to 6 MiB, and at most 6 MiB",
        "Rows: from 1,000 to 6,000, and at most 6,000",
        "Data files: from 1 to 6, and at most 6",
        "Average file size: from 1 MiB to 1 MiB, and at most 1 MiB",
    ]
    assert all("credentials=none" in url for url in reader.requests if "snapshots=" in url)


def test_a_summary_of_nonsense_breaks_nothing(admin, scene):
    scene.history.add(summary={"total-records": MARKUP, "total-files-size": "1e999", "added-records": "-"})
    for tab in ("", "snapshots"):
        assert "NaN" not in admin.open(scene.table, tab).main.text_content()
        expect(admin.main.get_by_role("alert")).to_have_count(0)


def test_schema_changes_are_told_by_column(reader, scene):
    nested = {"type": "list", "element-id": 4, "element": "string", "element-required": False}
    evolved = schema(column(1, "order", doc=MARKUP), column(3, "tags", nested))
    scene.table.commit(update("add-schema", schema=evolved), update("set-current-schema", schema_id=-1)).ok()
    assert reader.open(scene.table, "schema").names("Columns") == [
        marked("order"),
        marked("tags"),
        f"{marked('tags')}.element",
    ]
    assert reader.cells("Versions")[0][1] == "".join([
        f"added{marked('tags')}list<string>",
        f"dropped{marked('note')}",
        f"renamed{marked('id')}→{marked('order')}",
        f"changed{marked('order')}int → long",
    ])  # fmt: skip
    reader.fill({"Filter columns": "ELEMENT"})
    expect(reader.page.get_by_role("table", name="Columns").get_by_role("row")).to_have_count(2)
    assert reader.follow("Schema 0").names("Columns") == [marked("id"), marked("note")]


def test_the_graph_shows_branches_and_every_digit(reader, scene):
    table = scene.inner.new_table("branching")
    first, side, second = 2**63 - 1, 2**63 - 2, 2**53 + 1
    table.append(snapshot_id=first)
    table.commit(bodies.set_ref(marked("side"), first)).ok()
    table.append(marked("side"), snapshot_id=side), table.append(snapshot_id=second)

    rows = reader.open(table, "snapshots").cells("Snapshots")
    assert [cells[1] for cells in rows] == [f"{second}main", f"{side}{marked('side')}", str(first)]
    dots = [int(dot.get_attribute("cx")) for dot in reader.main.locator("circle").all()]
    assert dots[0] == dots[2] < dots[1]
    assert reader.main.locator(".graph svg").last.locator("path").count() == 2
    reader.click(str(side), reader.card("Snapshots"))
    reader.shows(f"Parent{first}")
    reader.audit()
    reader.open(table, "history").shows(str(first), str(second))
    reader.open(table).shows(str(second))


def test_a_version_1_table_without_summaries_or_order(admin, scene):
    snapshots = [
        {"snapshot-id": number, "parent-snapshot-id": number - 1, "timestamp-ms": number, "manifests": []}
        for number in (2, 3, 1)
    ]
    fields = {"format_version": 1, "snapshots": snapshots, "current_snapshot_id": 3}
    table = scene.inner.table("old")
    table.register(write_foreign_table(scene.warehouse.directory / "old", **fields)).ok()
    admin.open(table).shows("Rows–", "Snapshots3")
    assert [cells[1] for cells in admin.open(table, "snapshots").cells("Snapshots")] == ["3main", "2", "1"]


def test_a_view_shows_its_sql_by_dialect_and_version(reader, scene):
    version = bodies.view_version("SELECT 2", version_id=2)
    version["representations"].append({"type": "sql", "dialect": marked("dialect"), "sql": "SELECT 3"})
    scene.view.commit(
        update("add-view-version", view_version=version), update("set-current-view-version", view_version_id=-1)
    ).ok()
    sql = reader.page.get_by_role("group", name="SQL")
    reader.open(scene.view)
    expect(sql).to_have_text("SELECT 2")
    reader.follow(marked("dialect"))
    expect(sql).to_have_text("SELECT 3")
    reader.follow("Version 1").shows("not current")
    expect(sql).to_have_text(SQL)
