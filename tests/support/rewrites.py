"""Running rewrite-manifests, and reading a table's entries as the format says, with no help from Serac."""

from support.manifests import ADDED, DATA, DELETED

REWRITE = "rewrite-manifests"


def rewritten(table, **options):
    """The result of a job that must succeed."""
    job = table.run_job(REWRITE, **options)
    assert job["state"] == "succeeded", job
    return job["result"]


def live_entries(writer):
    """{path: entry} of the writer's manifests, with all that they inherit, and without their status."""
    found = {}
    for ref in writer.refs:
        next_row = ref.get("first_row")
        for entry in writer.read(ref["path"])[1]:
            status, file, sequence = entry.pop("status"), entry["file"], ref.get("sequence") or 0
            if status == DELETED:
                continue
            if status == ADDED or not sequence:
                entry = {"sequence": sequence, "file_sequence": sequence} | entry
            if file.setdefault("content", DATA) == DATA and next_row is not None and "first_row" not in file:
                file["first_row"], next_row = next_row, next_row + file["rows"]
            file.pop(105, None)  # the block size, which version 1 requires and nothing reads
            assert file["path"] not in found
            found[file["path"]] = {"snapshot": ref["snapshot"], "spec": ref["spec"]} | entry
    return found
