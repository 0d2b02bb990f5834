"""A policy's looks at whether a table needs a job."""

from support import wait_until
from support.postgres import Postgres


def next_review(database, table, kind):
    """When it is due, or None; once the reviews that are due at once are over."""
    query = """SELECT due_at FROM serac.reviews r JOIN serac.tables t ON t.id = r.table_id
               WHERE t.locations = %s AND type = %s AND NOT changed AND not_before < now()
                 AND NOT EXISTS (SELECT FROM serac.events, serac.review_feed
                                 WHERE t.id = ANY (scope) AND position NOT BETWEEN 1 AND followed)"""
    found = []
    location = table.metadata()["location"]

    def is_settled():
        found[:] = Postgres.query(database, query, [location], kind)
        return found

    wait_until(is_settled, "the review")
    return found[0][0]
