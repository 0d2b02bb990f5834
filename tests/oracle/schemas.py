"""Schemas, partition specs and sort orders: mostly valid, and drawn from small pools so that they collide."""

from oracle.dice import clone

# Each type's default values. A tuple holds spellings of one value.
DEFAULTS = {
    "boolean": [(True,), (False,)],
    "int": [(0,), (-(2**31),), (2**31 - 1,)],
    "long": [(-1,), (2**63 - 1,)],
    "float": [(2.0, 2), (0.1, 0.10000000149011612), (3.4e38,)],
    "double": [(2.0, 2), (-0.5,), (1e300,)],
    "decimal(9, 2)": [("1.50", "+01.50", "150E-2"), ("0.00", "-0.00"), ("-1.50",), ("15.00",)],
    "decimal(38, 0)": [("9" * 38,)],
    "date": [("2024-02-29",), ("0001-01-01",), ("+10000-01-01",)],
    "time": [("12:30:00", "12:30", "12:30:00.000000"), ("23:59:59.999999", "23:59:59.9999991")],
    "timestamp": [("2024-02-29T12:30:00", "2024-02-29T12:30", "2024-02-29T12:30:00.000"), ("1969-12-31T23:59:59.5",)],
    "timestamptz": [("2024-02-29T12:30:00+00:00", "2024-02-29T12:30:00Z", "2024-02-29T12:30:00.000000-00:00")],
    "string": [("",), ('é"\\\n😀',), ("a",), ("A",)],
    "uuid": [("f79c3e09-677c-4bbd-a479-3f349cb785e7", "F79C3E09-677C-4BBD-A479-3F349CB785E7")],
    "fixed[2]": [("00FF", "00ff")],
    "binary": [("",), ("0A0B0C", "0a0b0c")],
    "timestamp_ns": [("2024-02-29T12:30:00.000000001",), ("2024-02-29T12:30:00.000000002",)],
    "timestamptz_ns": [("2024-02-29T12:30:00.000000001+00:00", "2024-02-29T12:30:00.000000001Z")],
    "unknown": [],
    "variant": [],
    "geometry(OGC:CRS84)": [],
    "geometry(srid:4326)": [],
    "geography(OGC:CRS84, spherical)": [],
    "geography(srid:4269, karney)": [],
}
ALL_TYPES = list(DEFAULTS)
EARLY_TYPES = ALL_TYPES[: ALL_TYPES.index("timestamp_ns")]
TYPE_SPELLINGS = [
    ("long", "LONG"),
    ("decimal(9, 2)", "decimal(9,2)", "DECIMAL( 9 , 2 )"),
    ("fixed[2]", "fixed[ 2 ]"),
    ("geometry(OGC:CRS84)", "geometry", "GEOMETRY( OGC:CRS84 )"),
    ("geography(OGC:CRS84, spherical)", "geography", "geography(OGC:CRS84)", "geography(OGC:CRS84,SPHERICAL)"),
]
ODD_TYPES = (
    *("varchar", "decimal", "decimal(39, 0)", "decimal(0, 0)", "decimal(2, 9)", "decimal(9, -1)", "decimal (9, 2)"),
    *("fixed[0]", "fixed[-1]", "fixed(2)", " int", "geometry()", "geography(a, flat)", "geography(a,)", "struct"),
)
ODD_DEFAULTS = (None, [], {}, True, 1, 1.5, "1.5", "abc")
NEAR_MISSES = {
    "int": (2**31, 1.0),
    "float": (1e39, "NaN"),
    "decimal(9, 2)": ("1.5", "1.500", "12345678901.00", ".50", "1,50", 1.25),
    "date": ("2023-02-29", "2024-2-29", "10000-01-01", "-0001-01-01"),
    "time": ("24:00:00", "12:30:00.", "12:30:60", "12"),
    "timestamp": ("2024-02-29 12:30:00", "2024-02-29t12:30:00", "2024-02-29T12:30:00.", "2024-02-29T12:30:00Z"),
    "timestamptz": ("2024-02-29T12:30:00+01:00", "2024-02-29T12:30:00+00", "2024-02-29t12:30:00Z", "2024-02-29T12:30"),
    "uuid": ("f79c3e09677c4bbda4793f349cb785e7",),
    "fixed[2]": ("00", "00FG"),
    "binary": ("0", "0x0A"),
    "timestamp_ns": ("2300-01-01T00:00:00", "2024-02-29T12:30:00.0000000001"),
    "timestamptz_ns": ("1600-01-01T00:00:00+00:00",),
}
SPELLINGS = {
    spelling: group
    for group in TYPE_SPELLINGS + [group for groups in DEFAULTS.values() for group in groups]
    for spelling in group
    if len(group) > 1
}
PROMOTIONS = {
    "int": "long",
    "float": "double",
    "decimal(9, 2)": "decimal(12, 2)",
    "date": "timestamp",
    "timestamp": "timestamp_ns",
    "timestamptz": "timestamptz_ns",
}
NAMES = (*"abcdefghijk", "id", "ID", "ts", "ts_day", "a.b", "element", "key", "value", "é 😀", 'q"\\')

TIMES = ("date", "timestamp")
TRANSFORMS = {
    "identity": ("",),
    "bucket[16]": ("int", "long", "decimal", "date", "time", "string", "uuid", "fixed", "binary"),
    "truncate[4]": ("int", "long", "decimal", "string", "binary"),
    "year": TIMES,
    "month": TIMES,
    "day": TIMES,
    "hour": ("timestamp",),
    "void": ("",),
}
ODD_TRANSFORMS = ("zorder", "bucket", "bucket[0]", "bucket[016]", "Bucket[16]", "truncate[2147483648]", "DAY", "days")


def columns(kind):
    """The id, name and type of everything below a type."""
    if type(kind) is not dict:
        return
    children = (
        [(field["id"], field["name"], field["type"]) for field in kind["fields"]]
        if kind["type"] == "struct"
        else [(kind[f"{part}-id"], part, kind[part]) for part in ("element", "key", "value") if part in kind]
    )
    for child in children:
        yield child
        yield from columns(child[2])


def plain_spelling(value):
    return SPELLINGS.get(value, (value,))[0] if type(value) in (str, int, float) else value


def plain_type(name):
    """Without spaces, capitals, or parameters that are the default."""
    return name.lower().replace(" ", "").replace(",spherical)", ")").replace("(ogc:crs84)", "")


class Schemas:
    """Makes schemas for one format version, with ids above `last_id`."""

    def __init__(self, dice, version, last_id=0):
        self.dice = dice
        self.version = version
        self.last_id = last_id

    def new(self):
        schema = self._struct(0, self.dice.usually(self.dice.randint(1, 4), 0, 12, odds=0.02))
        schema |= self.dice.sometimes(0.7, {"schema-id": self.dice.pick((0, 0, 1, 5))})
        return self._identify(schema) if self.dice.odds(0.2) else schema

    def evolved(self, schema):
        schema = clone(schema)
        dice = self.dice
        nested = [kind for _, _, kind in columns(schema) if type(kind) is dict and "fields" in kind]
        fields = dice.pick([schema, schema, *nested])["fields"]
        change = dice.pick(("add", "add", "add", "drop", "rename", "retype", "require", "move", "identify", "default"))
        if change == "add" or not fields:
            fields.append(self._field(1, fields))
        elif change == "drop":
            fields.remove(dice.pick(fields))
        elif change == "rename":
            dice.pick(fields).update(name=dice.pick(NAMES), **dice.sometimes(0.3, {"doc": "renamed"}))
        elif change == "retype":
            dice.pick(fields)["type"] = self._type(1)
        elif change == "require":
            dice.pick(fields)["required"] ^= True
        elif change == "move":
            dice.shuffle(fields)
        elif change == "default":
            field = dice.pick(fields)
            field |= self._default("write-default", field["type"])
        else:
            self._identify(schema)
        return schema

    def retyped(self, schema, ids):
        """With a wider type, or any other, for some of these columns."""
        schema = clone(schema)
        for field in self.dice.some([field for field in schema["fields"] if field["id"] in ids], 2):
            wider = PROMOTIONS.get(str(field["type"]))
            field["type"] = wider or self.dice.usually(self._type(1), self._struct(2, 1), odds=0.2)
            field.pop("initial-default", None)
            field.pop("write-default", None)
        return schema

    def respelt(self, schema):
        """The same schema, as another client might write it."""
        schema = clone(schema)
        for field in schema["fields"]:
            for name in ("type", "initial-default", "write-default"):
                if type(field.get(name)) in (str, float) and (name == "type" or field["type"] != "string"):
                    field[name] = self._spell(field[name])
        return schema | {"identifier-field-ids": schema.get("identifier-field-ids", [])[::-1]}

    def _spell(self, value):
        return self.dice.pick(SPELLINGS.get(value, (value,)))

    def _next_id(self):
        self.last_id += self.dice.usually(1, 0, 3, 3, 3, odds=0.01)
        return self.last_id

    def _identify(self, schema):
        required = [field["id"] for field in schema["fields"] if field["required"]]
        anything = [column[0] for column in columns(schema)] + [99]
        schema["identifier-field-ids"] = self.dice.some(self.dice.usually(required, anything, odds=0.2), 2)
        return schema

    def _struct(self, depth, size):
        fields = []
        for _ in range(size):
            fields.append(self._field(depth, fields))
        return {"type": "struct", "fields": fields}

    def _field(self, depth, siblings):
        dice = self.dice
        taken = [sibling["name"] for sibling in siblings]
        name = dice.usually(dice.pick([name for name in NAMES if name not in taken] or NAMES), "", *taken, odds=0.01)
        field = {"id": self._next_id(), "name": name, "required": dice.odds(0.35), "type": self._type(depth)}
        if dice.odds(0.1):
            field["doc"] = dice.pick(("", "A column"))
        if dice.odds(0.15):
            field |= self._default("write-default", field["type"])
        if dice.odds(0.15 if self.version >= 3 else 0.005):
            field |= self._default("initial-default", field["type"])
        return field

    def _default(self, name, kind):
        kind = plain_spelling(kind) if type(kind) is str else None
        groups = DEFAULTS.get(kind)
        if kind in NEAR_MISSES and self.dice.odds(0.2):
            return {name: self.dice.pick(NEAR_MISSES[kind])}
        if self.dice.odds(0.04):
            return {name: self.dice.pick(ODD_DEFAULTS)}
        return {name: self.dice.pick(self.dice.pick(groups))} if groups else {}

    def _type(self, depth):
        dice = self.dice
        if depth > 2 or dice.odds(0.85):
            kind = dice.pick(ALL_TYPES if self.version >= 3 or dice.odds(0.02) else EARLY_TYPES)
            kind = dice.usually(kind, "date", "int", "time", "timestamp", "timestamptz", odds=0.25)
            return dice.usually(self._spell(kind) if dice.odds(0.3) else kind, *ODD_TYPES, odds=0.007)
        kind = dice.pick(("struct", "list", "map"))
        if kind == "struct":
            return self._struct(depth + 1, dice.randint(0, 2))
        nested = {"type": kind}
        for part in ("element",) if kind == "list" else ("key", "value"):
            nested |= {f"{part}-id": self._next_id(), part: self._type(depth + 1)}
        return nested | {f"{part}-required": dice.odds(0.5)}


def transformed_column(dice, schema):
    """A source's id and name, and a transform that usually suits it."""
    simple = [(field["id"], field["name"], field["type"]) for field in schema["fields"] if type(field["type"]) is str]
    source, name, kind = dice.pick(simple if simple and dice.odds(0.88) else [*columns(schema), (99, "gone", "")])
    suitable = [name for name, kinds in TRANSFORMS.items() if str(kind).startswith(kinds)]
    suitable += suitable[2:-1]  # those that few types take
    transform = dice.pick(dice.usually(suitable, list(TRANSFORMS), list(TRANSFORMS), ODD_TRANSFORMS, odds=0.1))
    return source, name, transform


def partition_spec(dice, schema, first_id):
    fields = []
    for position in range(dice.pick((0, 1, 1, 1, 2, 3))):
        source, name, transform = transformed_column(dice, schema)
        if transform != "identity" or not name:
            name = f"{name}_{transform.partition('[')[0]}"
        fields.append(
            {
                "name": dice.usually(name, "", *NAMES, odds=0.06),
                "transform": transform,
                "source-id": source,
                "field-id": dice.usually(first_id + position, 1000, 1000, 1007, 5, odds=0.06),
            }
        )
    if dice.odds(0.1):
        for field in fields:
            del field["field-id"]
    return {"spec-id": dice.pick((0, 1, 7)), "fields": fields}


def sort_order(dice, schema):
    fields = [
        {
            "transform": transform,
            "source-id": source,
            "direction": dice.usually(dice.pick(("asc", "desc")), "ASC", "up"),
            "null-order": dice.usually(dice.pick(("nulls-first", "nulls-last")), "NULLS-LAST", "first"),
        }
        for source, _, transform in (transformed_column(dice, schema) for _ in range(dice.pick((0, 1, 1, 1, 2))))
    ]
    return {"order-id": dice.usually(dice.pick((1, 4)) if fields else 0, 0, 1), "fields": fields}
