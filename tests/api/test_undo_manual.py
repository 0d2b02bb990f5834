"""The commands of docs/undo.md, run as they are written."""

import json
import re

from support import ROOT, Process, bodies, require_tool
from support.catalog import Warehouse
from support.undo import FileWriter, instant


def test_recovering_from_a_bad_write_and_drops(server, client, lake):
    for tool in ("curl", "jq"):
        require_tool(tool, f"install the {tool} package")
    warehouse = Warehouse.new(client, lake)
    sales = warehouse.new_namespace("sales")
    orders, returns, totals = sales.new_table("orders"), sales.new_table("returns"), sales.new_view("totals")
    writer = FileWriter(orders)
    good, time = writer.add("good.parquet"), instant(server)
    writer.add("bad.parquet")
    returns.purge().ok(204)
    totals.drop().ok(204)

    page = (ROOT / "docs" / "undo.md").read_text()
    script = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)).replace("/prod", f"/{warehouse.name}")
    shell = Process(
        ["sh", "-eu", "-c", script], env={"SERAC_URL": server.url, "TOKEN": server.token, "GOOD_TIME": time}
    )
    assert (shell.wait(), shell.stderr()) == (0, ""), shell.describe()

    replies = map(json.loads, filter(None, shell.stdout().splitlines()))
    _, restored, listed, table_back, view_back, _, whole, protection = replies
    shown = json.loads(re.search(r"```json\n(.*?)```", page, re.DOTALL)[1])
    assert restored | {"id": "…", "changes": None} == shown | {"changes": None}
    assert restored["changes"].keys() == shown["changes"].keys()
    assert (len(listed["dropped"]), table_back["undropped"], view_back["view"]) == (2, True, "old_totals")
    assert [(each["view"], each["renamed-from"]["view"]) for each in whole["objects"]] == [("totals", "old_totals")]
    assert protection == {"protected": False, "inherited": True}
    assert (bodies.head_of(orders.metadata()), returns.exists(), totals.exists()) == (good, True, True)
