"""Every route of `serac routes`, tried by every kind of caller. The answers come from docs/access.md."""

from dataclasses import dataclass, replace

import pytest

from support import Serac, bodies
from support.access import MANAGEMENT, PRIVILEGES, Principal, Role, fresh_name, query_for, set_owner
from support.catalog import Warehouse
from support.files import write_foreign_table, write_metadata
from support.undo import undrop

LEVELS = ("server", "warehouse", "outer", "namespace", "object")
CALLERS = [
    ("nothing", None),
    *((privilege, level) for level in LEVELS for privilege in PRIVILEGES),
    *(("owner", level) for level in ("outer", "namespace", "object")),
    ("manage", "sibling"),
    ("manage", "elsewhere"),
]

# A column for each of CALLERS: Y is allowed, 3 is 403 and 4 is 404. A group of five is describe, read, write, create
# and manage. The object is a table, a view and a function in `namespace`, which is in `outer`. The last two columns
# manage another table there, and another namespace.
# fmt: off
#                     - server wareh. outer  names. object owners
ANYBODY            = "Y YYYYY  YYYYY  YYYYY  YYYYY  YYYYY  YYY  Y Y"
MANAGE_SERVER      = "3 3333Y  33333  33333  33333  33333  333  3 3"
SEE_WAREHOUSE      = "4 YYYYY  YYYYY  YYYYY  YYYYY  YYYYY  YYY  Y Y"
DESCRIBE_WAREHOUSE = "4 YYYYY  YYYYY  33333  33333  33333  333  3 3"
CREATE_AT_TOP      = "4 333YY  333YY  33333  33333  33333  333  3 3"
MANAGE_WAREHOUSE   = "4 3333Y  3333Y  33333  33333  33333  333  3 3"
READ_JOB           = "4 4444Y  4444Y  44444  44444  44444  444  4 4"
WORK_ON_JOB        = "4 44Y4Y  44Y4Y  44Y4Y  44Y4Y  44Y4Y  YYY  4 4"
SEE_NAMESPACE      = "4 YYYYY  YYYYY  YYYYY  YYYYY  YYYYY  YYY  Y 4"
DESCRIBE_NAMESPACE = "4 YYYYY  YYYYY  YYYYY  YYYYY  33333  YY3  3 4"
CREATE_INSIDE      = "4 333YY  333YY  333YY  333YY  33333  YY3  3 4"
MANAGE_NAMESPACE   = "4 3333Y  3333Y  3333Y  3333Y  33333  YY3  3 4"
ADOPT              = "4 3333Y  3333Y  33333  33333  33333  333  3 4"
DESCRIBE           = "4 YYYYY  YYYYY  YYYYY  YYYYY  YYYYY  YYY  4 4"
READ               = "4 3YY3Y  3YY3Y  3YY3Y  3YY3Y  3YY3Y  YYY  4 4"
WRITE              = "4 33Y3Y  33Y3Y  33Y3Y  33Y3Y  33Y3Y  YYY  4 4"
REPLACE            = "4 33Y3Y  33Y3Y  33Y3Y  33Y3Y  33Y3Y  YYY  3 4"
MANAGE             = "4 3333Y  3333Y  3333Y  3333Y  3333Y  YYY  4 4"
RENAME             = "4 3333Y  3333Y  3333Y  3333Y  33333  YY3  4 4"
END_ADOPTION       = "4 3333Y  3333Y  33333  33333  33333  333  4 4"
# fmt: on

PUBLIC = {"GET /healthz", "GET /readyz", "POST /v1/oauth/tokens", f"GET {MANAGEMENT}/sign-in"}
# No token reaches these: one is on the health port, and the other takes a ticket.
WITHOUT_TOKENS = {"GET /metrics", "POST /relay/v1/delete"}
# Nor do the console's files and its sign-in at an issuer heed one: see test_console_files.py.
WITHOUT_TOKENS |= {"GET /", "GET /ui", "GET /ui/{file}", "GET /ui/pages/{file}"}
WITHOUT_TOKENS |= {f"{method} {MANAGEMENT}/sign-in/{{issuer}}" for method in ("GET", "POST")}
CHANGE = {"requirements": [], "updates": [bodies.set_properties({"k": "v"})]}
REPORT = {"report-type": "commit-report", "table-name": "t", "snapshot-id": 1, "sequence-number": 1}
REPORT |= {"operation": "append", "metrics": {}}


@dataclass(frozen=True)
class Scene:
    """The objects that requests name, with the administrator's client."""

    warehouse: Warehouse
    other: Principal
    role: Role
    job: str = ""
    compaction: str = ""
    inner: str = "inner"
    suffix: str = "-here"

    @classmethod
    def new(cls, server, lake):
        scene = cls(Warehouse.new(server.client, lake), Principal.new(server), Role.new(server))
        scene.outer.create().ok()
        scene.namespace.create().ok()
        scene.table.create().ok()
        scene.view.create().ok()
        scene.function.put().ok()
        scene.namespace.new_table("purged").purge().ok(204)
        purge = scene.warehouse.jobs()[0]
        return replace(scene, job=purge["id"], compaction=scene.table.queue_job("compact").ok(202)["id"])

    outer = property(lambda self: self.warehouse.namespace("outer"))
    namespace = property(lambda self: self.warehouse.namespace("outer", self.inner))
    table = property(lambda self: self.namespace.table(f"table{self.suffix}"))
    view = property(lambda self: self.namespace.view(f"view{self.suffix}"))
    function = property(lambda self: self.namespace.function(f"function{self.suffix}"))

    def give(self, caller, what, level):
        if level == "sibling":
            objects = [self.namespace.new_table("sibling")]
        elif level == "elsewhere":
            objects = [self.warehouse.new_namespace("outer", "elsewhere")]
        else:
            objects = {None: [], "server": [None], "object": [self.table, self.view, self.function]}.get(level)
        for on in [getattr(self, level)] if objects is None else objects:
            set_owner(on, caller.name).ok() if what == "owner" else caller.grant(what, on)

    def without(self, level):
        """The same names, but for the outermost that such a caller cannot see; and the old and new name."""
        if level is None:
            name = self.warehouse.name.replace("w", "x")
            return replace(self, warehouse=replace(self.warehouse, name=name)), self.warehouse.name, name
        if level == "elsewhere":
            return replace(self, inner="ghost"), "inner", "ghost"
        return replace(self, suffix="-gone"), "-here", "-gone"

    def foreign(self, kind):
        directory = self.warehouse.directory / fresh_name("foreign")
        if kind == "table":
            return write_foreign_table(directory)
        view = {"view-uuid": bodies.foreign_metadata("")["table-uuid"], "format-version": 1, "current-version-id": 1}
        view |= {"schemas": [bodies.SCHEMA], "versions": [bodies.view_version()], "version-log": []}
        return write_metadata(directory, view | {"location": f"file://{directory}"})

    def fill(self, template, caller):
        names = {"prefix": self.warehouse.name, "warehouse": self.warehouse.name, "namespace": f"outer%1F{self.inner}"}
        names |= {"table": self.table.name, "view": self.view.name, "principal": caller.name, "role": self.role.name}
        names |= {"function": self.function.name, "plan-id": "none"}
        return template.format(**names, id=self.job if "/jobs/" in template else self.other.secret_id)


@dataclass(frozen=True)
class Case:
    """`body` and `params` may be functions of the scene. A case that `spoils` it leaves it unfit for the next."""

    route: str
    answers: str
    success: int = 200
    body: object = None
    params: object = None
    spoils: bool = False
    about_self: bool = False
    is_new: bool = False
    dropped: str = None  # the object that is dropped while the caller tries it

    def send(self, scene, caller, client):
        method, template = self.route.split()
        body, params = (part(scene) if callable(part) else part for part in (self.body, self.params))
        scene = replace(scene, suffix="-new") if self.is_new else scene
        scene = replace(scene, job=scene.compaction) if self.answers == WORK_ON_JOB else scene
        path = scene.fill(template, caller if self.about_self else scene.other)
        return client.request(method, path, body, params=params)


def relation_cases(kind, register, fields):
    space = "/v1/{prefix}/namespaces/{namespace}"
    path = f"{space}/{kind}s/{{{kind}}}"
    owner = f"{MANAGEMENT}/warehouses/{{warehouse}}/namespaces/{{namespace}}/{kind}s/{{{kind}}}/owner"

    def renaming(s):
        return {"source": getattr(s, kind).identifier, "destination": s.namespace.table("renamed").identifier}

    def registering(s):
        return {"name": fresh_name("t"), "metadata-location": s.foreign(kind)}

    return [
        Case(f"GET {space}/{kind}s", SEE_NAMESPACE),
        Case(f"POST {space}/{kind}s", CREATE_INSIDE, body=lambda s: {"name": fresh_name("t")} | fields),
        Case(f"POST {space}/{register}", ADOPT, body=registering),
        Case(f"GET {path}", DESCRIBE),
        Case(f"HEAD {path}", DESCRIBE, 204),
        Case(f"POST {path}", WRITE, body=CHANGE),
        Case(f"DELETE {path}", MANAGE, 204, spoils=True),
        Case(f"POST /v1/{{prefix}}/{kind}s/rename", RENAME, 204, body=renaming, spoils=True),
        Case(f"GET {owner}", DESCRIBE),
        Case(f"PUT {owner}", MANAGE, body=lambda s: {"owner": s.other.name}, spoils=True),
    ]


def function_cases():
    listing = "/v1/{prefix}/namespaces/{namespace}/functions"
    managed = MANAGEMENT + "/warehouses/{warehouse}/namespaces/{namespace}/functions/{function}"
    return [
        Case(f"GET {listing}", SEE_NAMESPACE),
        Case(f"GET {listing}/{{function}}", DESCRIBE),
        Case(f"PUT {managed}", CREATE_INSIDE, body=bodies.function(), is_new=True),
        Case(f"PUT {managed}", REPLACE, body=bodies.function("x + 2")),
        Case(f"DELETE {managed}", MANAGE, 204, spoils=True),
        Case(f"GET {managed}/owner", DESCRIBE),
        Case(f"PUT {managed}/owner", MANAGE, body=lambda s: {"owner": s.other.name}, spoils=True),
        *grant_cases("function", DESCRIBE, MANAGE),
    ]


def undo_cases():
    warehouse = MANAGEMENT + "/warehouses/{warehouse}"
    space = warehouse + "/namespaces/{namespace}"

    def protecting(path, reads, manages):
        return [
            Case(f"GET {path}/protection", reads),
            *(Case(f"{method} {path}/protection", manages, 204) for method in ("PUT", "DELETE")),
        ]

    def of_relation(kind):
        path = f"{space}/{kind}s/{{{kind}}}"
        return [
            Case(f"GET {path}/versions", DESCRIBE),
            Case(f"POST {path}/restore", WRITE, body={"version": 1}),
            Case(f"POST {path}/undrop", RENAME, dropped=kind),
            *protecting(path, DESCRIBE, MANAGE),
        ]

    return [
        Case(f"GET {warehouse}/dropped", SEE_WAREHOUSE),
        Case(f"POST {space}/restore", MANAGE_NAMESPACE, body={"time": "2020-01-01"}),
        *protecting(warehouse, SEE_WAREHOUSE, MANAGE_WAREHOUSE),
        *protecting(space, SEE_NAMESPACE, MANAGE_NAMESPACE),
        *of_relation("table"),
        *of_relation("view"),
    ]


def grant_cases(name, sees, manages):
    """The routes whose object is in the body or the query."""

    def on(s):
        return getattr(s, name, None)

    def asking(s):
        return {"privilege": "read"} | (on(s).object if on(s) else {})

    def for_other(s):
        return asking(s) | {"principal": s.other.name}

    return [
        Case(f"POST {MANAGEMENT}/grants", manages, body=for_other),
        Case(f"POST {MANAGEMENT}/grants/revoke", manages, body=for_other),
        Case(f"GET {MANAGEMENT}/grants", manages, params=lambda s: query_for(on(s)) | {"principal": s.other.name}),
        Case(f"POST {MANAGEMENT}/access/check", manages, body=for_other),
        Case(f"POST {MANAGEMENT}/access/check", sees, body=asking),
    ]


def policy_cases(path, describes, manages):
    return [
        Case(f"GET {path}/policy", describes),
        Case(f"GET {path}/policy/effective", describes),
        Case(f"PUT {path}/policy", manages, body={"max-concurrent-jobs": 3}),
        Case(f"DELETE {path}/policy", manages, 204),
    ]


def catalog_cases():
    top = "/v1/{prefix}/namespaces"
    space = top + "/{namespace}"
    table = space + "/tables/{table}"

    def staging(s):
        return {"name": fresh_name("t"), "schema": bodies.SCHEMA, "stage-create": True}

    return [
        Case("GET /v1/config", SEE_WAREHOUSE, params=lambda s: s.warehouse.object),
        Case(f"GET {top}", SEE_WAREHOUSE),
        Case(f"GET {top}", SEE_NAMESPACE, params=lambda s: {"parent": f"outer\x1f{s.inner}"}),
        Case(f"POST {top}", CREATE_AT_TOP, body=lambda s: {"namespace": [fresh_name("n")]}),
        Case(f"POST {top}", CREATE_INSIDE, body=lambda s: {"namespace": [*s.namespace.levels, fresh_name("n")]}),
        Case(f"GET {space}", SEE_NAMESPACE),
        Case(f"HEAD {space}", SEE_NAMESPACE, 204),
        Case(f"DELETE {space}", MANAGE_NAMESPACE, 409),
        Case(f"POST {space}/properties", MANAGE_NAMESPACE, body={"updates": {"k": "v"}}),
        Case(f"POST {space}/tables", CREATE_INSIDE, body=staging),
        Case(f"GET {table}/credentials", READ),
        # Local files are not signed for, which only a caller who may ask is told.
        Case(f"POST {table}/sign", READ, 400, body={"method": "GET", "uri": "http://store/a", "headers": {}}),
        Case(f"POST {table}/plan", READ, body={}),
        # Nobody has made such a plan, which only a caller who may plan is told.
        Case(f"GET {table}/plan/{{plan-id}}", READ, 404),
        Case(f"DELETE {table}/plan/{{plan-id}}", READ, 404),
        Case(f"POST {table}/tasks", READ, 404, body={"plan-task": "none"}),
        Case(f"POST {table}/metrics", DESCRIBE, 204, body=REPORT),
        Case(f"POST {table}/unregister", MANAGE, spoils=True),
        Case(
            "POST /v1/{prefix}/transactions/commit",
            WRITE,
            204,
            body=lambda s: {"table-changes": [{"identifier": s.table.identifier} | CHANGE]},
        ),
        *relation_cases("table", "register", {"schema": bodies.SCHEMA}),
        *relation_cases("view", "register-view", {"schema": bodies.SCHEMA, "view-version": bodies.view_version()}),
    ]


def management_cases():
    warehouse = MANAGEMENT + "/warehouses/{warehouse}"
    space = warehouse + "/namespaces/{namespace}"
    principal = MANAGEMENT + "/principals/{principal}"
    role = MANAGEMENT + "/roles/{role}"

    def signing_in(s):
        return {"grant_type": "client_credentials", "client_id": s.other.client_id, "client_secret": s.other.secret}

    return [
        Case("GET /healthz", ANYBODY),
        Case("GET /readyz", ANYBODY),
        Case("POST /v1/oauth/tokens", ANYBODY, body=signing_in),
        Case(f"GET {MANAGEMENT}/whoami", ANYBODY),
        Case(f"GET {MANAGEMENT}/sign-in", ANYBODY),
        Case(f"GET {MANAGEMENT}/search", ANYBODY, params={"q": "nothing"}),
        Case(f"POST {warehouse}/check", MANAGE_WAREHOUSE, 204),
        Case(f"GET {MANAGEMENT}/events", ANYBODY, params={"after": "now"}),
        Case(f"GET {MANAGEMENT}/warehouses", ANYBODY, params={"pageToken": "", "pageSize": 1}),
        Case(f"GET {warehouse}", SEE_WAREHOUSE),
        Case(f"PUT {warehouse}", MANAGE_SERVER, body=lambda s: {"location": s.warehouse.location}),
        Case(f"DELETE {warehouse}", MANAGE_SERVER, 409),
        Case(f"POST {space}/tables/{{table}}/allow-deletion", END_ADOPTION, 204),
        Case(f"GET {warehouse}/health", SEE_WAREHOUSE),
        Case(f"GET {space}/tables/{{table}}/health", DESCRIBE),
        Case(f"GET {space}/owner", DESCRIBE_NAMESPACE),
        Case(f"PUT {space}/owner", MANAGE_NAMESPACE, body=lambda s: {"owner": s.other.name}, spoils=True),
        Case(f"GET {MANAGEMENT}/jobs", MANAGE_SERVER),
        Case(f"GET {MANAGEMENT}/jobs", MANAGE_WAREHOUSE, params=lambda s: s.warehouse.object),
        Case(f"GET {MANAGEMENT}/jobs/{{id}}", READ_JOB),
        # The job is a purge, as only a caller who may cancel jobs is told.
        Case(f"POST {MANAGEMENT}/jobs/{{id}}/cancel", READ_JOB, 409),
        Case(f"POST {MANAGEMENT}/jobs/lease", ANYBODY),
        # No lease has that attempt, as only a caller who may take one is told.
        *(
            Case(f"POST {MANAGEMENT}/jobs/{{id}}/{verb}", WORK_ON_JOB, 409, body={"attempt": 0})
            for verb in ("plan", "renew", "finish")
        ),
        Case(f"GET {space}/tables/{{table}}/jobs", MANAGE),
        Case(f"POST {space}/tables/{{table}}/jobs", MANAGE, 202, body={"type": "expire-snapshots", "dry-run": True}),
        *policy_cases(warehouse, DESCRIBE_WAREHOUSE, MANAGE_WAREHOUSE),
        *policy_cases(space, DESCRIBE_NAMESPACE, MANAGE_NAMESPACE),
        *policy_cases(f"{space}/tables/{{table}}", DESCRIBE, MANAGE),
        Case(f"GET {MANAGEMENT}/principals", MANAGE_SERVER),
        Case(f"POST {MANAGEMENT}/principals", MANAGE_SERVER, body=lambda s: {"name": fresh_name("user")}),
        *(Case(f"GET {principal}{part}", MANAGE_SERVER) for part in ("", "/roles", "/owned")),
        *(Case(f"GET {principal}{part}", ANYBODY, about_self=True) for part in ("", "/roles", "/owned")),
        Case(f"PUT {principal}", MANAGE_SERVER, body={"trusted-engine": True}),
        Case(f"PUT {principal}", MANAGE_SERVER, body={"trusted-engine": True}, about_self=True),
        Case(f"POST {principal}/secrets", MANAGE_SERVER),
        Case(f"DELETE {principal}/secrets/{{id}}", MANAGE_SERVER, 204, spoils=True),
        Case(f"DELETE {principal}", MANAGE_SERVER, 204, spoils=True),
        Case(f"GET {MANAGEMENT}/roles", MANAGE_SERVER),
        Case(f"PUT {role}", MANAGE_SERVER),
        Case(f"GET {role}", MANAGE_SERVER),
        Case(f"GET {role}/members", MANAGE_SERVER),
        Case(f"PUT {role}/members/{{principal}}", MANAGE_SERVER, 204, about_self=True),
        Case(f"DELETE {role}/members/{{principal}}", MANAGE_SERVER, 204),
        Case(f"DELETE {role}", MANAGE_SERVER, 204, spoils=True),
        *grant_cases("server", ANYBODY, MANAGE_SERVER),
        *grant_cases("warehouse", SEE_WAREHOUSE, MANAGE_WAREHOUSE),
        *grant_cases("namespace", SEE_NAMESPACE, MANAGE_NAMESPACE),
        *grant_cases("table", DESCRIBE, MANAGE),
        *grant_cases("view", DESCRIBE, MANAGE),
    ]


@pytest.fixture(scope="module")
def cases():
    """In the route table's order. A route without a case fails every test here."""
    routes = [" ".join(line.split()[:2]) for line in Serac.run("routes").stdout().splitlines()]
    written = catalog_cases() + management_cases() + function_cases() + undo_cases()
    assert set(routes) - WITHOUT_TOKENS == {case.route for case in written}
    return sorted(written, key=lambda case: routes.index(case.route))


def comparable(reply, *renaming):
    headers = {name: value for name, value in reply.headers.items() if name not in ("Date", "X-Request-Id")}
    return reply.status, headers, reply.body.decode().replace(*renaming)


@pytest.mark.parametrize(("what", "level"), CALLERS)
def test_every_route(server, lake, cases, ana, what, level):
    scene, wrong = None, []
    for case in cases:
        if not scene:
            scene = Scene.new(server, lake)
            scene.give(ana, what, level)
        answer = dict(zip(CALLERS, case.answers.replace(" ", ""), strict=True))[what, level]
        if case.dropped:
            getattr(scene, case.dropped).drop().ok(204)
        reply = case.send(scene, ana, ana.client)
        if reply.status != {"Y": case.success, "3": 403, "4": 404}[answer]:
            wrong.append((answer, reply))
        elif answer == "3":
            reply.fails(403, "ForbiddenException", "privilege")
        elif answer == "4":
            ghost, old, new = scene.without(level)
            if case.answers in (READ_JOB, WORK_ON_JOB):
                old, new = scene.job if case.answers == READ_JOB else scene.compaction, scene.other.secret_id
                ghost = replace(scene, job=new, compaction=new)
            assert comparable(reply, old, new) == comparable(case.send(ghost, ana, ana.client), old, new)
        if case.dropped and reply.status >= 400:
            undrop(getattr(scene, case.dropped)).ok()
        if case.spoils and reply.status < 400:
            scene = None
    assert not wrong, "\n".join(map(str, wrong))


def test_every_route_as_a_stranger(server, lake, cases, ana):
    scene = Scene.new(server, lake)
    for case in cases:
        reply = case.send(scene, ana, server.client.bearing(None))
        assert reply.status == (200 if case.route in PUBLIC else 401), reply


def test_every_route_with_a_disabled_administrators_token(server, lake, cases, ana):
    scene = Scene.new(server, lake)
    ana.grant("manage").put(disabled=True).ok()
    for case in cases:
        reply = case.send(scene, ana, ana.client)
        assert reply.status == (200 if case.route in PUBLIC else 401), reply
