"""No signature reaches outside its table, and each is the one that botocore makes."""

import io
import random
import re
import tarfile
from urllib.parse import quote, urlsplit

import pytest
from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from engines.lake import Lake
from stores.signer import ASKS_FOR_SIGNING, SIGNING, Signer, deletion, md5_header, send
from support import scaled

# The table is lake/t1. {b} is its bucket's address, {t} its own, {s} the store's, and {n} the bucket's name.
REFUSED = [
    # Neighbours.
    "GET {t}",
    "GET {t}0/a",
    "GET {t}-old/a",
    "PUT {b}/lake/a",
    "GET {b}/LAKE/t1/a",
    "GET {s}/other/lake/t1/a",
    "GET {b}x/lake/t1/a",
    "GET {b}%2Flake/t1/a",
    # Dot segments and encodings.
    "GET {t}/../t10/a",
    "GET {t}/a/../../t10/a",
    "GET {t}/./a",
    "GET {t}/..",
    "GET {t}/%2e%2E/t10/a",
    "GET {t}/..%2Ft10/a",
    "GET {t}/..%5Ct10%5Ca",
    "GET {t}/%20..%20/t10/a",
    "GET {t}//a",
    "GET {b}//lake/t1/a",
    "GET {t}%252Fa",
    "GET {t}/%c0%ae%c0%ae/t10/a",
    "GET {t}/a%00",
    "GET {t}/a%0A",
    "GET {t}/a%",
    "GET {t}/a#/../../t10/a",
    # Hosts.
    "GET http://elsewhere.example/{n}/lake/t1/a",
    "GET {s}0/{n}/lake/t1/a",
    "GET {s}.elsewhere.example/{n}/lake/t1/a",
    "GET {s}@elsewhere.example/{n}/lake/t1/a",
    "GET https://{h}/{n}/lake/t1/a",
    "GET http://{n}.{h}/lake/t1/a",
    "GET http://user@{h}/{n}/lake/t1/a",
    "GET /{n}/lake/t1/a",
    # Listings.
    "GET {b}",
    "GET {b}?list-type=2",
    "GET {b}?prefix=",
    "GET {b}?prefix=lake/t1",
    "GET {b}?prefix=lake/t1/../",
    "GET {b}?prefix=lake/t1/&prefix=",
    "GET {b}?prefix=lake/t1/&%70refix=",
    "GET {b}?Prefix=lake/t1/",
    "GET {b}?prefix=lake/t1/&versions",
    "GET {b}?prefix=lake/t1/&uploads",
    "GET {b}?prefix=lake/t1/&events=s3:ObjectCreated:*",
    "GET {s}/?prefix=lake/t1/",
    "GET {b}?prefix=lake/t1/&marker=lake/t10/a",
    "GET {b}?prefix=lake/t1/data/&list-type=2&start-after=lake/t1/a",
    "GET {b}?prefix=lake/t1/&list-type=2&start-after=lake/t1/../t10/a",
    "GET {b}?prefix=lake/t1/&list-type=2&continuation-token=lake/t10/a",
    "GET {b}?prefix=lake/t1/&list-type=2&continuation-token=//lake/",
    "GET {b}?prefix=lake/t1/&list-type=2&continuation-token=none/../lake/",
    # Other operations.
    *(
        f"{method} {{t}}/a?{part}"
        for method in ("GET", "PUT")
        for part in ("acl", "tagging", "retention", "legal-hold")
    ),
    *(f"{method} {{b}}{query}" for method in ("PUT", "DELETE", "POST", "HEAD") for query in ("", "/", "?policy")),
    "GET {b}?location",
    "GET {t}/a?versionId=1",
    "DELETE {t}/a?versionId=1",
    "GET {t}/a?X-Amz-Signature=1",
    "POST {t}/a",
    "POST {t}/a?select&select-type=2",
    "POST {t}/a?delete",
    "POST {t}/a?uploads&uploadId=1",
    "POST {s}/other?delete",
    "POST {s}/?Action=AssumeRole",
    "PUT {t}/a?partNumber=1",
    "PUT {t}/a?uploadId=1&partNumber=1&uploadId=2",
    "DELETE {t}/a?uploadId=",
    "DELETE {t}/a?uploadId=1/../../t10",
    "PATCH {t}/a",
    "get {t}/a",
]
REFUSED_HEADERS = [
    *(
        {"x-amz-copy-source": source}
        for source in (
            "{n}/lake/t10/a",
            "other/lake/t1/a",
            "{n}/lake/t1/../t10/a",
            "{n}/lake/t1/%2E%2E/t10/a",
            "{n}/lake/t1/a?versionId=1",
            "{n}/lake/t1/a+b",
            "//{n}/lake/t1/a",
            "arn:aws:s3:::{n}/lake/t1/a",
            "{n}",
            "",
        )
    ),
    {"x-amz-copy-source": ["{n}/lake/t1/a", "{n}/lake/t10/a"]},
    {"x-amz-copy-source": "{n}/lake/t1/a", "X-Amz-Copy-Source": "{n}/lake/t10/a"},
    {"x-amz-copy-source ": "{n}/lake/t10/a"},
    {"x-amz-meta-a": "b\nx-amz-copy-source:{n}/lake/t10/a"},
    {"x-amz-meta-a:b\nx-amz-copy-source": "{n}/lake/t10/a"},
    {"x-amz-metadata-directive": "COPY"},
    {"x-amz-acl": "public-read"},
    {"x-amz-grant-read": "id=1"},
    {"x-amz-tagging": "a=b"},
    {"x-amz-object-lock-legal-hold": "ON"},
    {"x-amz-bypass-governance-retention": "true"},
    {"x-amz-website-redirect-location": "/a"},
    {"X-Amz-Meta-Snowball-Auto-Extract": "true"},
    {"x-minio-force-delete": "true"},
    {"x-http-method-override": "DELETE"},
    {"content-type": []},
    {f"x-amz-meta-{number}": "" for number in range(65)},
]
INSIDE = "<Object><Key>lake/t1/a</Key></Object>"
REFUSED_DELETIONS = [
    deletion("lake/t1/a", "lake/t10/a"),
    deletion("lake/t1/../t10/a"),
    deletion(" lake/t1/a"),
    deletion(),
    deletion(*["lake/t1/a"] * 1001),
    "<Delete><Object><Key>lake/t1/&#46;&#46;/t10/a</Key></Object></Delete>",
    "<Delete><Object><Key>lake/t1/a</Key><Key>lake/t10/a</Key></Object></Delete>",
    "<Delete><Object><Key>lake/t1/a</Key><VersionId>1</VersionId></Object></Delete>",
    "<Delete><Object><Key>lake/t1/<!-- -->a</Key></Object></Delete>",
    "<Delete><Object><Key>lake/t1/<![CDATA[a]]></Key></Object></Delete>",
    "<Delete><Object><Key>lake/t1/<b/>a</Key></Object></Delete>",
    f'<Delete xmlns:x="y">{INSIDE}<x:Object><Key>lake/t10/a</Key></x:Object></Delete>',
    f"<Delete>{INSIDE}</Delete>" + deletion("lake/t10/a"),
    f'<?xml version="1.0" encoding="ISO-8859-1"?><Delete>{INSIDE}</Delete>',
    f'<!DOCTYPE d [<!ENTITY e "a">]><Delete>{INSIDE}</Delete>',
    "",
]
SECRET = b"the neighbour's own"


def table_t1(lake):
    return Signer(lake, lake.create_table("t1", location=f"{lake.location}/t1"))


def test_what_must_not_be_signed(server, minio):
    lake = Lake(server, minio).create(SIGNING)
    signer = table_t1(lake)
    names = {"s": minio.endpoint, "h": urlsplit(minio.endpoint).netloc, "n": lake.bucket}
    names |= {"b": signer.bucket_url, "t": signer.url}

    def filled(value):
        return [filled(each) for each in value] if isinstance(value, list) else value.format(**names)

    replies = [(case, signer.sign(*filled(case).split())) for case in REFUSED]
    for headers in REFUSED_HEADERS:
        replies.append((headers, signer.sign("PUT", f"{signer.url}/b", {k: filled(v) for k, v in headers.items()})))
    replies += [(body[:200], signer.sign_deletion(body)) for body in REFUSED_DELETIONS]
    replies.append(("a read", signer.sign("GET", f"{signer.url}/b", {"x-amz-copy-source": filled("{n}/lake/t1/a")})))
    assert [(case, reply) for case, reply in replies if reply.status != 403] == []

    relay = signer.sign("POST", f"{signer.bucket_url}?delete").ok()
    assert [body for body in REFUSED_DELETIONS if send("POST", relay, body).status != 403] == []


def archive_of(name):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        archive.addfile(tarfile.TarInfo(name))
    return data.getvalue()


class Adversary:
    """Asks for signatures near the table's edge, and adds to each what a signature does not cover."""

    def __init__(self, lake, signer, seed):
        self._lake, self._signer = lake, signer
        self._pick = random.Random(seed).choice
        self._uploads = {}

    def _key(self):
        pick = self._pick
        start = pick(["lake/t1/"] * 8 + ["lake/t1", "lake/t10/", "lake/", "lake%2Ft1%2F", ""])
        odd = ["..", ".", "%2e%2e", "%252e%252e", ".. ", "...", "..;", "t10", "secret", "", "%EF%BC%8E%EF%BC%8E"]
        if pick([True, False]):
            return start + pick("ab")
        joints = ["/", "/", "%2F", "%252F", "\\", "%5C", "%3F", "%23"]
        return (
            start + "".join(pick(odd) + pick(joints) for _ in range(pick([1, 2]))) + pick(["t10/secret", "secret", ""])
        )

    def _request(self):
        pick, signer, key = self._pick, self._signer, self._key()
        url = f"{signer.bucket_url}/{key}"
        upload = f"{url}?uploadId={self._uploads.get(url, 'none')}"
        copy = {"x-amz-copy-source": f"{self._lake.bucket}/{self._key()}"}
        cursor = pick(["&marker=", "&list-type=2&start-after=", "&list-type=2&continuation-token="])
        cursor += pick(["a", "lake", "lake/", "/lake/t10/a", "lake%5Ct10%5Ca", "lake/t1", self._key()])
        return pick(
            [
                *((method, url, {}) for method in ("GET", "PUT", "PUT", "DELETE")),
                ("PUT", url, copy),
                ("POST", f"{url}?uploads", {}),
                ("PUT", f"{upload}&partNumber=1", pick([{}, copy])),
                ("GET", f"{signer.bucket_url}?prefix={key}" + pick(["", "&list-type=2", "&delimiter=/"]), {}),
                ("GET", f"{signer.bucket_url}?prefix={key}{cursor}", {}),
                ("POST", f"{signer.bucket_url}?delete", {}),
            ]
        )

    def try_once(self):
        """The store's reply, or None if the request was not signed."""
        pick = self._pick
        method, url, headers = self._request()
        deletes = url.endswith("?delete")
        fields = {"body": deletion(self._key())} if deletes and pick([True, False]) else {}
        signed = self._signer.sign(method, url, headers, **fields)
        if signed.status == 403:
            return None
        unsigned = pick(
            [
                {},
                {"x-amz-copy-source": f"/{self._lake.bucket}/lake/t10/secret"},
                {"X-Amz-Meta-Snowball-Auto-Extract": "true"},
                {"x-minio-force-delete": "true"},
                {"x-minio-extract": "true"},
            ]
        )
        body = pick(["", archive_of("lake/t10/planted")]) if method == "PUT" else ""
        if deletes:
            body = deletion(pick(["lake/t10/secret", self._key()]))
            unsigned = md5_header(body)
        # SeaweedFS may announce the content of a key that ends in a slash, and then send none.
        reply = send(method, signed.ok(), body, unsigned | headers, may_be_cut=True)
        if url.endswith("?uploads") and reply.status == 200:
            self._uploads[url.removesuffix("?uploads")] = re.search("<UploadId>(.*?)<", reply.body.decode())[1]
        return reply


def test_no_signed_request_reaches_outside_the_table(server, s3_store):
    lake = Lake(server, s3_store).create(SIGNING)
    adversary = Adversary(lake, table_t1(lake), seed=6)
    outside = {"lake/t10/secret", "lake/secret", "secret", "lake/t1secret"}
    for key in outside:
        tag = lake.s3.put_object(Bucket=lake.bucket, Key=key, Body=SECRET)["ETag"].strip('"')

    replies = [reply for _ in range(scaled(1000, 30000)) if (reply := adversary.try_once())]

    assert {reply.method for reply in replies if reply.status < 300} == {"GET", "PUT", "POST", "DELETE"}
    for reply in replies:
        # A copy's reply and a listing both show the ETag.
        assert SECRET not in reply.body and tag not in reply.body.decode(errors="replace"), reply
        is_refused_part_copy = reply.status == 412 and "partNumber" in reply.target  # the next test's gap
        assert is_refused_part_copy or tag not in reply.headers.get("ETag", ""), reply
    keys = {file.removeprefix(f"s3://{lake.bucket}/") for file in lake.files()}
    assert {key for key in keys if not key.startswith("lake/t1/")} == outside
    for key in outside:
        assert lake.s3.get_object(Bucket=lake.bucket, Key=key)["Body"].read() == SECRET


@pytest.mark.parametrize(("delegation", "status"), [("remote-signing", 412), ("vended-credentials", 403)])
def test_a_refused_part_copy_shows_its_sources_etag_unless_the_key_is_confined(server, minio, delegation, status):
    lake = Lake(server, minio).create({"delegation": delegation})
    lake.create_table("t1")
    signer = Signer(lake, lake.load("t1", ASKS_FOR_SIGNING).ok())
    tag = lake.s3.put_object(Bucket=lake.bucket, Key="lake/t10/secret", Body=SECRET)["ETag"]
    signature = signer.sign("PUT", f"{signer.url}/a?uploadId=none&partNumber=1").ok()
    reply = send("PUT", signature, extra={"x-amz-copy-source": f"/{lake.bucket}/lake/t10/secret"})
    assert (reply.status, reply.headers["ETag"]) == (status, tag if status == 412 else None)
    assert SECRET not in reply.body


def test_the_tail_of_a_signed_path_does_not_pass_for_it(server, s3_store):
    lake = Lake(server, s3_store).create(SIGNING)
    signer = table_t1(lake)
    lake.write(f"{lake.location}/t10/a")
    for method in ("GET", "PUT", "DELETE"):
        signature = signer.sign(method, f"{signer.url}/{lake.bucket}/lake/t10/a").ok()
        signature["uri"] = f"{signer.bucket_url}/lake/t10/a"
        assert send(method, signature, extra={"X-Forwarded-Prefix": f"/{lake.bucket}/lake/t1"}).status == 403


def test_only_a_store_that_ignores_the_forwarded_prefix_may_leave_it_unsigned(server, minio, seaweed):
    unsigned = SIGNING | {"sign-forwarded-prefix": False}
    Lake(server, seaweed).put(unsigned).fails(400, containing="'sign-forwarded-prefix' is true")
    signer = table_t1(Lake(server, minio).create(unsigned))
    assert "X-Forwarded-Prefix" not in signer.sign("GET", f"{signer.url}/a").ok()["headers"]


@pytest.mark.parametrize("seed", range(scaled(1, 20)))
def test_signatures_are_botocores(server, minio, seed):
    signer = table_t1(Lake(server, minio).create(SIGNING))
    botocore = S3SigV4Auth(Credentials(minio.access_key, minio.secret_key), "s3", minio.region)
    generator = random.Random(seed)

    def text(letters="aZ09-_~ +=%&?#:;,@!$'()*[]é日🧊"):
        return "a" + "".join(generator.choices(letters, k=generator.randrange(12)))

    for _ in range(200):
        file, value = f"{signer.url}/{quote(text())}/{quote(text())}", quote(text(), safe="")
        method, uri = generator.choice(
            [
                *((method, file) for method in ("GET", "HEAD", "PUT", "DELETE")),
                ("POST", f"{file}?uploads"),
                ("PUT", f"{file}?uploadId={value}&partNumber=7"),
                ("GET", f"{signer.bucket_url}?prefix=lake%2Ft1%2F{value}&list-type=2&continuation-token={value}"),
            ]
        )
        optional = ["Content-Type", "X-Amz-Meta-B", "x-amz-meta-a", "x-amz-storage-class"]
        given = {name: text("aZ  ,;=") for name in generator.sample(optional, generator.randrange(4))}
        headers = {name: value for name, [value] in signer.sign(method, uri, given).ok()["headers"].items()}
        ours = headers.pop("Authorization")
        assert {name.lower(): value for name, value in given.items()}.items() <= headers.items()

        request = AWSRequest(method, uri, headers)
        request.context["timestamp"] = headers["x-amz-date"]
        signature = botocore.signature(botocore.string_to_sign(request, botocore.canonical_request(request)), request)
        botocore._inject_signature_to_request(request, signature)
        assert ours == request.headers["Authorization"], (method, uri, given)
