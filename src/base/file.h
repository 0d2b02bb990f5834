/* Small local text files, as any editor saves them. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* Without byte-order marks, and with "\n" for each kind of line ending. */
MUST_CHECK char *file_read_lines(struct arena *arena, const char *path, struct error *err);

/* The same, without white space at its ends. */
MUST_CHECK char *file_read_text(struct arena *arena, const char *path, struct error *err);

/* Names what a word processor, a web page or an old code page has left in typed text. NULL if nothing. */
const char *file_typing_fault(const char *text);
