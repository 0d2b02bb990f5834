"""Just enough of Avro to make manifests, to damage them, and to read those that Serac makes."""

import io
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


def _read_long(stream):
    bits = shift = 0
    while True:
        [byte] = stream.read(1)
        bits |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            return bits >> 1 ^ -(bits & 1)


def _decode(schema, stream, names):
    if isinstance(schema, list):
        return _decode(schema[_read_long(stream)], stream, names)
    match schema if isinstance(schema, str) else schema["type"]:
        case "null":
            return None
        case "record":
            pairs = [(field["field-id"], _decode(field["type"], stream, names)) for field in schema["fields"]]
            return {names.get(number, number): value for number, value in pairs if value is not None}
        case "array":
            counts = iter(lambda: _read_long(stream), 0)
            return [_decode(schema["items"], stream, names) for count in counts for _ in range(count)]
        case "boolean":
            return stream.read(1) != b"\0"
        case "int" | "long":
            return _read_long(stream)
        case "float" | "double" as kind:
            return struct.unpack(f"<{kind[0]}", stream.read(struct.calcsize(kind[0])))[0]
        case "fixed":
            return stream.read(schema["size"])
        case kind:
            data = stream.read(_read_long(stream))
            return data.decode() if kind == "string" else data


def read(content, names):
    """The header and records of a deflated file. Fields go by `names[id]`, or else by id; null ones are left out."""
    stream = io.BytesIO(content[len(b"Obj\1") :])
    texts = [_decode("string", stream, names) for _ in range(2 * _read_long(stream))]
    entries = dict(zip(texts[::2], texts[1::2], strict=True))
    schema, sync, records = json.loads(entries["avro.schema"]), stream.read(1 + len(SYNC))[1:], []
    while stream.tell() < len(stream.getbuffer()):
        count = _read_long(stream)
        data = io.BytesIO(zlib.decompress(_decode("bytes", stream, names), -15))
        records += [_decode(schema, data, names) for _ in range(count)]
        assert (data.read(), stream.read(len(SYNC))) == (b"", sync)
    return entries, records
