"""The commands of docs/maintenance.md, run as they are written."""

import json
import re

from support import ROOT, Process, require_tool
from support.history import History


def test_a_dry_run_and_a_policy(server, warehouse, namespace, table):
    for tool in ("curl", "jq"):
        require_tool(tool, f"install the {tool} package")
    history = History(table)
    for _ in range(3):
        history.overwrite(days=6)

    page = (ROOT / "docs" / "maintenance.md").read_text()
    script = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)).replace("/prod", f"/{warehouse.name}")
    shell = Process(["sh", "-eu", "-c", script], env={"SERAC_URL": server.url, "TOKEN": server.token})
    assert (shell.wait(), shell.stderr()) == (0, ""), shell.describe()

    job, _, _, effective = map(json.loads, filter(None, shell.stdout().splitlines()))
    shown = json.loads(re.search(r"```json\n(.*?)```", page, re.DOTALL)[1])
    varying = {"deleted-bytes": None, "sample": None}
    assert (job["state"], job["result"] | varying) == (shown["state"], shown["result"] | varying)
    assert effective["sources"] == [warehouse.object, namespace.object]

    intervals = {
        kind: int(seconds) for kind, seconds in re.findall(r"^\| \[`(.*?)`.* \| (\d+) \|$", page, re.MULTILINE)
    }
    assert intervals == {kind: effective["policy"][kind]["every-seconds"] for kind in intervals} and len(intervals) == 4
    assert [kind for kind in intervals if effective["policy"][kind]["enabled"]] == [
        "expire-snapshots",
        "rewrite-manifests",
    ]
    warehouse.delete_policy().ok(204)
