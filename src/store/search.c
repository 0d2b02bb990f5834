#include "store/search.h"

bool store_search(struct db db, struct strings words, const char *warehouse, struct strings subjects,
                  struct page page, struct entries *found, struct error *err)
{
    /* It reads every name: an index for substrings would need an extension, and would slow each create. */
    static struct statement search = {
        .plan_each_time = true,
        .sql =
            "WITH held AS MATERIALIZED (SELECT object_id FROM serac.grants WHERE subject = ANY ($6)),"
            "     houses AS MATERIALIZED ("
            "         SELECT id, name FROM serac.warehouses"
            "         WHERE ($5::text IS NULL OR name = $5) AND ($6::text[] IS NULL OR serac.has_path($6, id))),"
            "     spaces AS MATERIALIZED ("
            "         SELECT n.id, w.name || E'\\x1F' || path AS path, split_part(path, E'\\x1F', -1) AS name,"
            "                $6 IS NULL OR $6[1] = ANY (owners)"
            "                OR EXISTS (SELECT FROM unnest(w.id || lineage) above WHERE above IN (TABLE held)) AS is_open"
            "         FROM serac.namespaces n JOIN houses w ON w.id = warehouse_id),"
            "     named AS ("
            "         SELECT id, name COLLATE \"C\" AS path, name FROM houses"
            "         UNION ALL"
            "         SELECT id, path, name FROM spaces"
            "         WHERE CASE WHEN strpos(lower(name COLLATE \"default\"), lower($3)) > 0"
            "                    THEN is_open OR serac.has_path($6, id) END"
            "         UNION ALL"
            "         SELECT t.id, n.path || E'\\x1E' || t.name, ltrim(t.name, E'\\x1D')"
            "         FROM serac.tables t JOIN spaces n ON n.id = namespace_id"
            "         WHERE state = 'live' AND strpos(lower(t.name COLLATE \"default\"), lower($3)) > 0"
            "           AND (is_open OR owner = $6[1] OR t.id IN (TABLE held))),"
            "     ranked AS ("
            "         SELECT id, (CASE WHEN plain = lower($3) THEN 0 WHEN starts_with(plain, lower($3)) THEN 1 ELSE 2 END"
            "                     || path) COLLATE \"C\" AS key"
            "         FROM (SELECT *, lower(name COLLATE \"default\") AS plain FROM named OFFSET 0) lowered"
            "         WHERE strpos(plain, lower($3)) > 0"
            "           AND (cardinality($4::text[]) = 0 OR NOT EXISTS ("
            "               SELECT FROM unnest($4) word WHERE strpos(lower(path COLLATE \"default\"), lower(word)) = 0)))"
            " SELECT key, serac.object_json(id) FROM (SELECT * FROM ranked WHERE key > $1 ORDER BY key LIMIT $2) page"
            " ORDER BY key"};
    struct strings others = {words.items, words.count - 1};

    return page_query(db, &search, page,
                      PARAMETERS(words.items[others.count], db_array(db, others), warehouse,
                                 db_array_or_null(db, subjects)),
                      found, err);
}
