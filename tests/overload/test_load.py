"""Ten times the commits that a replica can serve."""

import asyncio
import json
import socket
import time
from collections import Counter
from urllib.parse import urlsplit

import pytest

from overload.clients import head
from support import scaled
from support.bodies import set_properties
from support.distance import Distance

# Each commit has a statement of its own, so a distant database fixes the capacity whatever the machine.
POOL, ROUND_TRIP_SECONDS = 4, 0.05
CAPACITY = round(POOL / ROUND_TRIP_SECONDS)


@pytest.fixture
def database(postgres):
    with Distance(postgres.port, ROUND_TRIP_SECONDS) as distance:
        yield distance.url_for(postgres.create_database())


async def commit(server, table, number):
    """At its own time, however the others fare."""
    await asyncio.sleep(number / (10 * CAPACITY))
    started = time.monotonic()
    body = json.dumps({"requirements": [], "updates": [set_properties({f"n{number}": ""})]}).encode()
    connection = socket.create_connection(("127.0.0.1", urlsplit(server.url).port))
    connection.sendall(head(server, "POST", table.path, len(body)) + body)
    reader, writer = await asyncio.open_connection(sock=connection)
    headers = await reader.readuntil(b"\r\n\r\n")
    writer.close()
    status = int(headers.split()[1])
    assert status == 200 or (status == 429 and b"Retry-After: 1" in headers), headers
    return status, time.monotonic() - started


@pytest.mark.parametrize("settings", [{"database_pool_size": POOL}])
def test_each_commit_lands_or_is_refused(server, namespace):
    tables = [namespace.new_table(f"t{number}") for number in range(8)]

    async def flood():
        numbers = range(10 * CAPACITY * scaled(1, 20))
        return await asyncio.gather(*(commit(server, tables[number % len(tables)], number) for number in numbers))

    results = asyncio.run(flood())
    counts = Counter(status for status, _ in results)
    assert counts[200] and counts[429]
    landed = {name for table in tables for name in table.metadata()["properties"] if name.startswith("n")}
    assert landed == {f"n{number}" for number, (status, _) in enumerate(results) if status == 200}
    for status, count in counts.items():
        waits = sorted(seconds for found, seconds in results if found == status)
        print(f"{count} answered {status}: median {waits[count // 2]:.3f} s, slowest {waits[-1]:.2f} s")
