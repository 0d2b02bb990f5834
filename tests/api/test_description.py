"""openapi/, the route table, the advertised endpoints and the protocol agree."""

import re

import pytest

from support import Serac, bodies, contract

needs_protocol = pytest.mark.skipif(not contract.PROTOCOL_FILE.exists(), reason="no copy of the protocol in SERAC_SPEC")


def shapes(routes):
    """Parameter names are each side's own business."""
    return sorted((method, re.sub(r"\{[^}]+\}", "{}", path)) for method, path in routes)


@pytest.fixture(scope="module")
def route_table():
    result = Serac.run("routes")
    assert result.status == 0
    return [line.split(maxsplit=2) for line in result.stdout().splitlines()]


def test_every_route_is_described_and_no_other(route_table):
    described = [*contract.ours("catalog").operations(), *contract.ours("management").operations()]
    assert shapes(row[:2] for row in route_table) == shapes(described)


def test_every_route_states_an_access_rule(route_table):
    assert [row for row in route_table if len(row) != 3] == []


def test_config_advertises_the_described_routes(client, warehouse):
    advertised = client.get("/v1/config", params={"warehouse": warehouse.name}).ok()["endpoints"]
    described = {f"{method} {path}" for method, path in contract.ours("catalog").operations()}
    assert set(advertised) | {"GET /v1/config", "POST /v1/oauth/tokens"} == described
    assert len(described) == 35


@needs_protocol
def test_the_whole_protocol_is_served_and_advertised(route_table, client, warehouse):
    protocol = set(contract.protocol().operations())
    assert len(protocol) == 35
    assert {(method, path) for method, path, _ in route_table if path.startswith("/v1/")} == protocol
    assert set(contract.ours("catalog").operations()) == protocol
    advertised = client.get("/v1/config", params={"warehouse": warehouse.name}).ok()["endpoints"]
    assert sorted(advertised) == sorted(f"{method} {path}" for method, path in protocol if "{prefix}" in path)


def test_described_requests_accept_what_engines_send():
    metadata = bodies.foreign_metadata("file:///lake/t")
    commits = contract.ours("catalog").validator("#/components/schemas/TableCommit")
    commits.validate(bodies.append(metadata))
    commits.validate(bodies.finish_staging(metadata))
    assert not commits.is_valid({"updates": [bodies.update("add-snapshot")]})


def test_the_checker_rejects_a_reply_that_breaks_the_description(table):
    reply = table.load()
    del reply.json["metadata"]["schemas"]
    with pytest.raises(AssertionError, match="schemas"):
        contract.check(reply)
    reply.status = 201
    with pytest.raises(AssertionError, match="does not list the status"):
        contract.check(reply)


@needs_protocol
@pytest.mark.parametrize("sequence", [{}, {"sequence-number": 0}, {"sequence-number": 1}])
def test_only_a_first_version_snapshot_may_lack_a_summary_or_a_manifest_list(sequence):
    validator = contract.protocol().validator("#/components/schemas/Snapshot")

    def accepts(fields):
        return validator.is_valid({"snapshot-id": 1, "timestamp-ms": 1} | sequence | fields)

    summary, listed = {"summary": {"operation": "append"}}, {"manifest-list": "file:///lake/t/list.avro"}
    assert accepts(summary | listed)
    assert accepts(listed) == accepts(summary | {"manifests": []}) == (not sequence.get("sequence-number"))
    assert not accepts(summary)
    assert not accepts(listed | {"summary": {}})
