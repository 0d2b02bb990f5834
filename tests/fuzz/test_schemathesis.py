"""Schemathesis makes valid and invalid requests from openapi/, and none may get a 5xx or an undescribed reply."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from fuzz.relay import APIS, Relay, SigningBucket
from support import LONG, ROOT, Process, Serac, contract, scaled

# These need a secret, a ticket, a plan of several pages and the health port.
NEVER_GRANTED = {"getToken", "relayDelete", "fetchScanTasks", "getMetrics", "beginSignIn", "finishSignIn"}
# They answer with no JSON, and have a test of their own.
PAGES = {"leadToConsole", "getConsole", "getConsoleFile", "getConsolePage"}
MOST_SECONDS = 3600


@pytest.fixture
def schemathesis():
    command = [ROOT / "scripts/python-env", Path(__file__).with_name("schemathesis.txt")]
    return Path(subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.strip(), "bin/st")


@pytest.fixture
def both_apis(tmp_path):
    """One description, because starting Schemathesis costs more than the short form's requests."""
    directory = shutil.copytree(ROOT / "openapi", tmp_path / "openapi")
    paths = {
        path: {"$ref": f"{api}.yaml#/paths/{path.replace('/', '~1')}"}
        for api in APIS
        for path in contract.ours(api).document["paths"]
        if path != "/" and not path.startswith("/ui")
    }
    document = {"openapi": "3.1.0", "info": {"title": "Serac", "version": "1"}, "paths": paths}
    (directory / "both.json").write_text(json.dumps(document))
    return directory / "both.json"


@pytest.mark.timeout(2 * MOST_SECONDS)
def test_no_request_provokes_a_server_error(schemathesis, both_apis, postgres, tmp_path):
    lake = tmp_path / "lake"
    lake.mkdir()
    with (
        Serac.serve(postgres.create_database(), file_roots=lake) as server,
        SigningBucket() as bucket,
        Relay(server, lake, bucket) as relay,
    ):
        options = [
            *(f"--url={relay.url}", "--checks=not_a_server_error", "--mode=all", "--max-redirects=0"),
            *(f"--phases={scaled('fuzzing', 'examples,coverage,fuzzing')}", f"--max-examples={scaled(4, 50)}"),
            *("--generation-database=none", "--suppress-health-check=all", "--request-timeout=120", "--no-shrink"),
            *([] if LONG else ["--seed=1"]),
        ]
        run = Process([schemathesis, "run", both_apis, *options], cwd=tmp_path)
        run.wait(MOST_SECONDS)

    for operation, statuses in relay.statuses.items():
        print(operation, dict(statuses))
    print(f"{sum(statuses.total() for statuses in relay.statuses.values())} requests")
    assert not relay.faults, "\n".join(relay.faults[:10])
    assert run.status == 0, run.describe()

    described = {item["operationId"] for api in APIS for item in contract.ours(api).operations().values()} - PAGES
    reached = {operation for operation, statuses in relay.statuses.items() if set(statuses) - {400, 401, 404}}
    missed = described - reached - NEVER_GRANTED
    assert described <= relay.statuses.keys()
    assert len(missed) <= scaled(len(described) // 4, 0), f"No request got past the first checks of {missed}"
