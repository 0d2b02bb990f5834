/* A row in a table of settings, and the readers of its value. */
#pragma once

#include "base/error.h"
#include "base/text.h"

struct setting;

typedef bool setting_reader(struct arena *arena, const struct setting *setting, const char *text, void *value,
                            struct error *err);

struct setting {
    const char *name;
    size_t offset;
    setting_reader *read;
    const char *fallback;
    const char *meaning;
    int64_t min; /* of a number, or of a text's length */
    int64_t max;
    const char *choices; /* comma-separated */
    bool secret;         /* may come from `<name>_file` */
};

setting_reader setting_read_text, setting_read_number, setting_read_switch, setting_read_choice,
    setting_read_list, setting_read_directories;

/* Without the quotes around it, which Docker's env files and Windows' `echo` leave in. */
const char *setting_unquote(struct arena *arena, const char *text);
