/* The console's page, styles and scripts, which are compiled in. */
#pragma once

struct console_file {
    const char *name; /* such as "pages/table.js" */
    const char *text;
};

/* NULL if there is none. */
const struct console_file *console_file_named(const char *name);

const char *console_file_type(const struct console_file *file);
