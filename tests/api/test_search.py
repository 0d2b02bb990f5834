"""Finding objects by name."""

import pytest

from support.access import Role, fresh_name, set_owner
from support.catalog import pages

SEARCH = "/management/v1/search"


def found(client, warehouse, query):
    objects = client.get(SEARCH, params={"q": query, "warehouse": warehouse.name}).ok()["objects"]
    return [
        ".".join([*each.get("namespace", []), *(each[k] for k in ("table", "view", "function") if k in each)])
        for each in objects
    ]


def test_every_kind_is_found_with_the_best_first(client, warehouse, namespace):
    handles = [
        namespace.new_table("Order"),
        warehouse.new_namespace("sales", "orders"),
        namespace.new_function("order_total"),
        namespace.new_view("orders_by_day"),
        namespace.new_table("back_orders"),
    ]
    namespace.new_table("old_orders").drop().ok(204), namespace.table("new_orders").stage().ok()
    namespace.new_table("returns"), handles[1].new_table("lines")
    listed = sum(pages(client, SEARCH, "objects", q="ORDER", warehouse=warehouse.name, pageSize=2), [])
    assert listed == [handles[index].object for index in (0, 2, 3, 1, 4)]
    assert client.get(SEARCH, params={"q": warehouse.name[1:]}).ok()["objects"] == [warehouse.object]


@pytest.mark.parametrize("query", ["eu.ord", "sales.eu.orders", " eu  ord "])
def test_earlier_words_narrow_by_namespace(client, warehouse, table, query):
    warehouse.new_namespace("sales", "eu").new_table("orders")
    assert found(client, warehouse, query) == ["sales.eu.orders"]


def test_a_query_is_no_pattern(client, warehouse, namespace):
    names = ["100%", "a_b", "it's", "c\\d", 'e"{f},g', "数据"]
    for name in [*names, "axb"]:
        namespace.new_table(name)
    for query, name in zip(["%", "_", "'", "\\", '"{f},', "据"], names, strict=True):
        assert found(client, warehouse, query) == found(client, warehouse, f"{query} {query}") == [f"sales.{name}"]


def test_it_shows_what_listings_would(server, warehouse, ana):
    spaces = {name: warehouse.new_namespace(f"x_{name}") for name in ("hidden", "granted", "owned", "passed")}
    spaces["inner"] = warehouse.new_namespace("x_granted", "x_inner")
    tables = {name: space.new_table("x") for name, space in spaces.items()}
    mine, _ = spaces["passed"].new_view("x_mine"), spaces["passed"].new_function("x_secret")
    assert (
        found(ana.client, warehouse, "x") == ana.client.get(SEARCH, params={"q": warehouse.name}).ok()["objects"] == []
    )

    role = Role.new(server, fresh_name("r")).grant("describe", spaces["granted"])
    role.add(ana.name).ok(204)
    set_owner(spaces["owned"], ana.name).ok(), set_owner(mine, ana.name).ok()
    ana.grant("read", tables["passed"])
    visible = {"x_granted", "x_granted.x_inner", "x_owned", "x_passed"}
    assert set(found(ana.client, warehouse, "x")) == visible | {f"{each}.x" for each in visible} | {"x_passed.x_mine"}
    ana.grant("describe", warehouse)
    assert found(ana.client, warehouse, "x") == found(server.client, warehouse, "x")


@pytest.mark.parametrize(
    "params", [{}, {"q": " . "}, {"q": "a " * 21}, {"q": "a" * 1025}, {"q": "a\x1f"}, {"query": "a"}]
)
def test_a_mistaken_query_is_refused(client, params):
    client.get(SEARCH, params=params).fails(400, containing="q")
