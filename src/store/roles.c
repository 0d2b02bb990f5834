#include "store/roles.h"

bool store_find_subject(struct db db, struct subject_name name, const char **subject, struct error *err)
{
    static struct statement find = {.sql = "SELECT serac.subject_named($1, $2, NULL)"};

    return db_query_text(db, &find, PARAMETERS(name.principal, name.role), subject, err);
}

bool store_delete_subject(struct change *change, struct subject_name name, struct strings issuers,
                          struct error *err)
{
    static struct statement delete_it = {.sql = CHANGE_SQL("delete_subject($2, $3, $4)")};

    return change_apply(change, &delete_it,
                        PARAMETERS(name.principal, name.role, db_array(change->db, issuers)), err);
}

bool store_put_role(struct change *change, const char *role, struct error *err)
{
    static struct statement put = {.sql = CHANGE_SQL("put_role($2)")};

    return change_apply(change, &put, PARAMETERS(role), err);
}

bool store_set_member(struct change *change, const char *role, const char *principal, bool belongs,
                      struct strings issuers, struct error *err)
{
    static struct statement set = {.sql = CHANGE_SQL("set_member($2, $3, $4, $5)")};

    return change_apply(change, &set,
                        PARAMETERS(role, principal, db_bool(belongs), db_array(change->db, issuers)), err);
}

#define NAMED(source)                                                                                        \
    "SELECT name, jsonb_build_object('name', name) FROM " source " WHERE name > $1 ORDER BY name LIMIT $2"

bool store_list_roles(struct db db, const char *member_id, struct page page, struct entries *entries,
                      struct error *err)
{
    static struct statement all = {.sql = NAMED("serac.roles")};
    static struct statement held = {
        .sql = NAMED("(SELECT role FROM serac.members WHERE principal_id = $3) r (name)")};

    return page_query(db, member_id ? &held : &all, page, member_id ? PARAMETERS(member_id) : NO_PARAMETERS,
                      entries, err);
}

bool store_list_members(struct db db, const char *role, struct page page, struct entries *entries,
                        struct error *err)
{
    static struct statement list = {
        .sql = NAMED("(SELECT coalesce(p.name, m.principal_id) FROM serac.members m"
                     " LEFT JOIN serac.principals p ON p.id = m.principal_id WHERE m.role = $3) m (name)")};

    return page_query(db, &list, page, PARAMETERS(role), entries, err);
}
