"""Just enough of an Avro writer to make manifests, and to damage them."""

import json
import struct
import zlib

SYNC = bytes(range(16))


def long(number):
    bits, out = (number << 1) ^ (number >> 63), bytearray()
    while bits >= 0x80:
        out.append(bits & 0x7F | 0x80)
        bits >>= 7
    return bytes([*out, bits])


def sized(data):
    return long(len(data)) + data


def encode(schema, value):
    """A union is of null and one other type, and a record's missing field is null."""
    if isinstance(schema, list):
        return long(0) if value is None else long(1) + encode(schema[1], value)
    match schema if isinstance(schema, str) else schema["type"]:
        case "record":
            return b"".join(encode(field["type"], value.get(field["name"])) for field in schema["fields"])
        case "array":
            return (long(len(value)) if value else b"") + b"".join(encode(schema["items"], v) for v in value) + b"\0"
        case "int" | "long" | "boolean" as kind:
            return bytes([value]) if kind == "boolean" else long(value)
        case "float" | "double" as kind:
            return struct.pack(f"<{kind[0]}", value)
        case "fixed":
            return value
    return sized(value.encode() if isinstance(value, str) else value)


def _snappy(data):
    """One literal. Its length is a plain varint, which is the zigzag one of half the number or its complement."""
    length = long(len(data) // 2 if len(data) % 2 == 0 else ~(len(data) // 2))
    return length + b"\xfc" + struct.pack("<I", len(data) - 1) + data + struct.pack(">I", zlib.crc32(data))


def _zstd(data):
    """One raw block, of up to 128 KB."""
    return b"\x28\xb5\x2f\xfd\xa0" + struct.pack("<I", len(data)) + (len(data) << 3 | 1).to_bytes(3, "little") + data


CODECS = {"null": bytes, "deflate": lambda data: zlib.compress(data, 1, -15), "snappy": _snappy, "zstandard": _zstd}


def header(schema, codec="null", **more):
    entries = {"avro.schema": json.dumps(schema, separators=(",", ":")), "avro.codec": codec} | more
    pairs = b"".join(sized(key.encode()) + sized(value.encode()) for key, value in entries.items())
    return b"Obj\1" + long(len(entries)) + pairs + b"\0" + SYNC


def block(count, data):
    return long(count) + sized(data) + SYNC


def container(schema, records, codec="deflate", per_block=100, **more):
    groups = (records[start : start + per_block] for start in range(0, len(records), per_block))
    blocks = (block(len(group), CODECS[codec](b"".join(encode(schema, r) for r in group))) for group in groups)
    return header(schema, codec, **more) + b"".join(blocks)
