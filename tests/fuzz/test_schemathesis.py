"""Schemathesis makes valid and invalid requests from openapi/, and none may get a 5xx or an undescribed reply."""

import subprocess
from pathlib import Path

import pytest

from fuzz.relay import Relay, SigningBucket
from support import LONG, ROOT, Process, Serac, contract, scaled

# The first two need a secret, and the third is on the health port.
NEVER_GRANTED = {"getToken", "relayDelete", "getMetrics"}
SECONDS = 3600


@pytest.fixture(scope="module")
def schemathesis():
    command = [ROOT / "scripts/python-env", Path(__file__).with_name("schemathesis.txt")]
    return Path(subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.strip(), "bin/st")


@pytest.mark.timeout(2 * SECONDS)
@pytest.mark.parametrize("api", ["catalog", "management"])
def test_no_request_provokes_a_server_error(schemathesis, postgres, api, tmp_path):
    description = contract.ours(api)
    lake = tmp_path / "lake"
    lake.mkdir()
    with (
        Serac.serve(postgres.create_database(), file_roots=lake) as server,
        SigningBucket() as bucket,
        Relay(description, server, lake, bucket) as relay,
    ):
        options = [
            *(f"--url={relay.url}", "--checks=not_a_server_error", "--mode=all", "--max-redirects=0"),
            *(f"--phases={scaled('fuzzing', 'examples,coverage,fuzzing')}", f"--max-examples={scaled(8, 200)}"),
            *("--generation-database=none", "--suppress-health-check=all", "--request-timeout=120", "--no-shrink"),
            *([] if LONG else ["--seed=1"]),
        ]
        run = Process([schemathesis, "run", ROOT / "openapi" / f"{api}.yaml", *options], cwd=tmp_path)
        run.wait(SECONDS)

    for operation, statuses in relay.statuses.items():
        print(operation, dict(statuses))
    print(f"{api}: {sum(statuses.total() for statuses in relay.statuses.values())} requests")
    assert not relay.faults, "\n".join(relay.faults[:10])
    assert run.status == 0, run.describe()
    reached = {operation for operation, statuses in relay.statuses.items() if set(statuses) - {400, 401, 404}}
    assert {item["operationId"] for item in description.operations().values()} - reached <= NEVER_GRANTED
