/* Serac's format layer on a pipe, holding one table or view. sides.py describes the lines. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "iceberg/commit.h"

struct step {
    const char *verb;
    enum metadata_kind kind;
    int64_t now_ms;
    const char *file; /* of the current version */
    const char *body;
};

static struct metadata *current;
static unsigned versions;

static struct metadata *perform(const struct step *step, struct error *err)
{
    if (text_equal(step->verb, "register"))
        return metadata_parse(step->kind, bytes_of(step->body), err);

    json_auto_t *request = json_parse_object(bytes_of(step->body), err);
    struct commit commit;

    if (!request)
        return NULL;
    if (text_equal(step->verb, "create"))
        return metadata_create(step->kind, request, field_text(request, "location"), step->now_ms, err);
    if (!commit_parse(step->kind, request, &commit, err))
        return NULL;
    commit.skips_repeats = true;
    return commit_apply(&commit, current, current ? step->file : NULL, step->now_ms, err);
}

static void answer_error(const char *verdict, char *message)
{
    for (char *c = message; (c = strpbrk(c, "\r\n"));)
        *c = ' ';
    printf("%s\t%s\n", verdict, message);
}

/* A replica builds on the value that it made itself, or on one that it read from another's file. */
static void advance(const struct step *step, struct metadata *next)
{
    BUFFER_AUTO file = {0};
    BUFFER_AUTO again = {0};
    struct error err = {0};

    metadata_write(next, SNAPSHOTS_ALL, &file);

    struct metadata *reread = metadata_parse_after(step->kind, buffer_bytes(&file), current, &err);
    if (reread)
        metadata_write(reread, SNAPSHOTS_ALL, &again);
    if (text_equal(buffer_text(&file), buffer_text(&again)))
        printf("written\t%s\n", buffer_text(&file));
    else
        answer_error("unreadable", reread ? (char[]){"Reading the file changes it"} : err.message);

    bool keeps_own = !reread || versions++ % 2 == 0;
    metadata_release(current);
    metadata_release(keeps_own ? reread : next);
    current = keeps_own ? next : reread;
}

static void answer(const struct step *step)
{
    struct error err = {0};

    if (!text_equal(step->verb, "commit")) {
        metadata_release(current);
        current = NULL;
        versions = 0;
    }

    struct metadata *next = perform(step, &err);
    if (!next) {
        answer_error(error_status(err.kind) == 409 ? "conflict" : "invalid", err.message);
    } else if (next == current) {
        metadata_release(next);
        puts("unchanged\t");
    } else {
        advance(step, next);
    }
}

int main(void)
{
    char *line = NULL;
    size_t capacity = 0;

    while (getline(&line, &capacity, stdin) > 0) {
        char *rest = line;
        struct step step = {.verb = strsep(&rest, "\t")};

        step.kind = text_equal(strsep(&rest, "\t"), "view") ? METADATA_VIEW : METADATA_TABLE;
        step.now_ms = strtoll(strsep(&rest, "\t"), NULL, 10);
        step.file = strsep(&rest, "\t");
        step.body = strsep(&rest, "\n");
        answer(&step);
        fflush(stdout);
    }
    free(line);
    metadata_release(current);
    return 0;
}
