"""Defects that the histories must catch, and how to build a Serac that has one."""

import os
import shutil
import subprocess
from dataclasses import dataclass

from histories.audit import LINEARISABLE
from support import ROOT, serac_binary


@dataclass
class Mutant:
    name: str
    file: str
    edits: dict  # each replaces a text that the file has once
    caught_by: set  # every one of these checks
    faults: tuple = ()  # that it needs in order to show
    needs_jobs: bool = False

    def defective_text(self):
        text = (ROOT / self.file).read_text()
        for sound, defective in self.edits.items():
            assert text.count(sound) == 1, f"Bring the mutant up to date with {self.file}"
            text = text.replace(sound, defective)
        return text

    def build(self, scratch):
        """In a copy of the sources and their objects, so that only the edited file is compiled."""
        built = serac_binary().parent
        for part in ("src", "sql", "scripts", "packaging"):
            shutil.copytree(ROOT / part, scratch / part)
        shutil.copytree(built / "src", scratch / "build/src", ignore=shutil.ignore_patterns("*.d", "*.tidy"))
        shutil.copy2(built / "migrations.inc", scratch / "build")
        shutil.copy2(ROOT / "Makefile", scratch)
        (scratch / "tests").mkdir()
        (scratch / "tests/tests.mk").touch()

        (scratch / self.file).write_text(self.defective_text())
        subprocess.run(["make", "-s", "CFLAGS="], cwd=scratch, env={"PATH": os.environ["PATH"]}, check=True)
        return scratch / "build/serac"


WRITE_LATER = """
#include <pthread.h>

struct later {
    struct db db;
    struct statement *statement;
    struct strings parameters;
};

static void *write_now(void *context)
{
    struct later *later = context;

    (void)!db_write(later->db, later->statement, later->parameters, NULL, &(struct error){0});
    arena_free(later->db.arena);
    return NULL;
}

static bool write_later(struct db db, struct statement *statement, struct strings parameters)
{
    struct later *later = arena_alloc(db.arena = arena_new(), sizeof *later);
    pthread_t thread;

    *later = (struct later){db, statement, {arena_array(db.arena, const char *, parameters.count), parameters.count}};
    for (size_t i = 0; i < parameters.count; i++)
        later->parameters.items[i] = arena_strdup(db.arena, parameters.items[i]);
    return !pthread_create(&thread, NULL, write_now, later) && !pthread_detach(thread);
}

"""

FIRST_MUTANTS = [
    Mutant(
        "no version check",
        "sql/004_catalog.sql",
        {"WHERE id = moved AND version = expected;": "WHERE id = moved;"},
        {LINEARISABLE, "nothing_acknowledged_is_lost", "events_replay_to_the_current_state"},
    ),
    Mutant(
        "a stale cache",
        "src/catalog/metadata_cache.c",
        {
            "text_key(call->arena, table->place.table.sha256, mode), loader": (
                "text_key(call->arena, mode ? table->place.table.id : table->place.table.sha256, mode), loader"
            )
        },
        {LINEARISABLE},
    ),
    Mutant(
        "a reply before the commit",
        "src/store/change.c",
        {
            "bool change_apply(": WRITE_LATER + "bool change_apply(",
            "    if (!db_write(change->db, statement, all, NULL, err)) {": """
                if (strstr(statement->sql, "move_pointer"))
                    return *change->landed = write_later(change->db, statement, all);
                if (!db_write(change->db, statement, all, NULL, err)) {""",
        },
        {LINEARISABLE, "nothing_acknowledged_is_lost"},
    ),
    Mutant(
        "a restore floor that never rises",
        "src/maintenance/job_commit.c",
        {"    if (job->type->deletes)\n": "    if (false)\n"},
        {"restorable_versions_are_whole"},
        needs_jobs=True,
    ),
]

FURTHER_MUTANTS = [
    Mutant(
        "a neighbour taken for part of the table",
        "src/catalog/metadata_files.c",
        {"location_contains(row->locations.items[i], file)": "text_starts_with(file, row->locations.items[i])"},
        {"nothing_outside_is_touched"},
        needs_jobs=True,
    ),
    Mutant(
        "a commit on top of an expired snapshot",
        "src/catalog/commit.c",
        {"return !is_cleaned ||": "return true ||"},
        {"no_retained_file_is_missing"},
        needs_jobs=True,
    ),
    Mutant(
        "merged manifests committed over a delete",
        "src/iceberg/manifest_rewrite.c",
        {"return found == swap->replaced_count && ": "return "},
        {"rewrites_keep_every_file"},
        needs_jobs=True,
    ),
    Mutant(
        "a young file taken for an orphan",
        "src/maintenance/orphans.c",
        {" || facts.modified_ms >= search->older_than_ms": ""},
        {"no_retained_file_is_missing"},
        needs_jobs=True,
    ),
    Mutant(
        "an expiry replayed after a rollback",
        "src/maintenance/expire.c",
        {
            "struct expiry {\n": "struct expiry {\n struct expired first;\n",
            "    if (expired.snapshot_count && ": "expiry->first = expired;\n if (expired.snapshot_count && ",
            "    if (!choose(job, expiry->retention, scratch, &expired, err))": "expired = expiry->first;\n if (!err)",
        },
        {"jobs_undo_no_commit"},
        needs_jobs=True,
    ),
    Mutant("stale grants", "src/auth/rights.c", {"STRINGS(epoch, ": "STRINGS("}, {LINEARISABLE}),
    Mutant(
        "no wait for the standby",
        "sql/010_failover.sql",
        {"SET LOCAL synchronous_commit = on;": "NULL;"},
        {LINEARISABLE, "nothing_acknowledged_is_lost"},
        ("PostgreSQL fails over",),
    ),
    Mutant(
        "a lost answer taken for a refusal",
        "src/store/database.c",
        {"err->kind = ERR_STATE_UNKNOWN;": "err->kind = ERR_OVERLOADED;"},
        {"nothing_refused_has_landed"},
        ("a connection is cut after a change", "a connection is cut during a change"),
    ),
    Mutant(
        "half a transaction",
        "src/store/tables.c",
        {"i < count; i++)\n        json_array_append_new(described": "i < 1; i++)\n json_array_append_new(described"},
        {LINEARISABLE, "no_transaction_is_half_done"},
    ),
    Mutant(
        "a purge of adopted files",
        "src/catalog/tables.c",
        {"    if (row->adopted)\n": "    if (false)\n"},
        {"every_pointers_file_exists_and_parses"},
    ),
    Mutant(
        "a credential that lets a reader write",
        "src/catalog/delegation.c",
        {"vending.writable = catalog_allows(call, place, ON_TABLE, PRIVILEGE_WRITE);": "vending.writable = true;"},
        {"credentials_reach_one_table"},
    ),
]
