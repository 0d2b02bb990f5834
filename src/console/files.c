#include "console/files.h"

#include "base/text.h"

static const struct console_file files[] = {
#include "console.inc"
};

const struct console_file *console_file_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (text_equal(files[i].name, name))
            return &files[i];
    return NULL;
}

const char *console_file_type(const struct console_file *file)
{
    if (text_ends_with(file->name, ".js"))
        return "text/javascript; charset=utf-8";
    if (text_ends_with(file->name, ".css"))
        return "text/css; charset=utf-8";
    return text_ends_with(file->name, ".svg") ? "image/svg+xml" : "text/html; charset=utf-8";
}
