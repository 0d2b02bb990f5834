#include "storage/page.h"

#include <string.h>
#include <sys/param.h>

struct storage_page page_with_room(struct arena *arena, size_t limit)
{
    return (struct storage_page){.files.items = arena_array(arena, const char *, limit),
                                 .facts = arena_array(arena, struct storage_facts, limit)};
}

void page_add(struct storage_page *page, const char *file, struct storage_facts facts)
{
    facts.size = MAX(facts.size, 0);
    /* Stores that keep no time give the epoch, or the year 1. */
    if (facts.modified_ms <= 0)
        facts.modified_ms = INT64_MAX;
    ((struct storage_facts *)page->facts)[page->files.count] = facts;
    page->files.items[page->files.count++] = file;
}

struct storage_facts facts_parse(const char *size, const char *modified)
{
    struct storage_facts facts = {0};

    if (!size || !text_to_int64(size, 0, INT64_MAX, &facts.size))
        facts.size = 0;
    /* A bare date would make the file look up to a day older. */
    if (!modified || !strchr(modified, ':') || !clock_parse(modified, &facts.modified_ms))
        facts.modified_ms = INT64_MAX;
    return facts;
}
