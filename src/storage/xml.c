#include "storage/xml.h"

#include <expat.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

/* A full page of a listing has about ten thousand. */
#define MAX_ELEMENTS 100000

struct reader {
    XML_Parser parser;
    struct arena *arena;
    struct xml *open; /* the innermost element that has not ended */
    struct buffer *text;
    size_t count;
};

static const char **copy_attributes(struct arena *arena, const char **attributes)
{
    size_t count = 0;

    while (attributes[count])
        count++;

    const char **copy = count ? arena_array(arena, const char *, count + 1) : NULL;
    for (size_t i = 0; i < count; i++)
        copy[i] = arena_strdup(arena, attributes[i]);
    return copy;
}

static void start_element(void *context, const char *name, const char **attributes)
{
    struct reader *reader = context;
    struct xml *parent = reader->open;
    struct xml *element = arena_alloc(reader->arena, sizeof *element);

    *element = (struct xml){.name = arena_strdup(reader->arena, name), .text = "", .parent = parent};
    element->attributes = copy_attributes(reader->arena, attributes);
    *(parent->last_child ? &parent->last_child->next : &parent->first_child) = element;
    parent->last_child = element;
    reader->open = element;
    buffer_clear(reader->text);
    if (++reader->count > MAX_ELEMENTS)
        XML_StopParser(reader->parser, XML_FALSE);
}

static void end_element(void *context, const char *name UNUSED)
{
    struct reader *reader = context;

    if (!reader->open->first_child)
        reader->open->text = arena_strdup(reader->arena, buffer_text(reader->text));
    reader->open = reader->open->parent;
}

static void add_text(void *context, const char *text, int length)
{
    struct reader *reader = context;

    buffer_append(reader->text, text, (size_t)length);
}

/* Without a DOCTYPE there are no entities to expand. */
static void refuse_doctype(void *context, const char *name UNUSED, const char *system UNUSED,
                           const char *public UNUSED, int subset UNUSED)
{
    struct reader *reader = context;

    XML_StopParser(reader->parser, XML_FALSE);
}

const struct xml *xml_parse(struct arena *arena, struct bytes document)
{
    struct xml *top = arena_alloc(arena, sizeof *top);
    BUFFER_AUTO text = {0};
    struct reader reader = {memory_require(XML_ParserCreate(NULL)), arena, top, &text, 0};

    XML_SetUserData(reader.parser, &reader);
    XML_SetElementHandler(reader.parser, start_element, end_element);
    XML_SetCharacterDataHandler(reader.parser, add_text);
    XML_SetStartDoctypeDeclHandler(reader.parser, refuse_doctype);

    bool whole = XML_Parse(reader.parser, document.data, (int)document.length, XML_TRUE) == XML_STATUS_OK;
    XML_ParserFree(reader.parser);
    return whole ? top->first_child : NULL;
}

static const struct xml *find_from(const struct xml *element, const char *name)
{
    while (element && !text_equal(element->name, name))
        element = element->next;
    return element;
}

const struct xml *xml_child(const struct xml *parent, const char *name)
{
    return parent ? find_from(parent->first_child, name) : NULL;
}

const struct xml *xml_next(const struct xml *element, const char *name)
{
    return find_from(element->next, name);
}

const char *xml_text(const struct xml *parent, const char *name)
{
    const struct xml *child = xml_child(parent, name);

    return child ? child->text : NULL;
}

const char *xml_attribute(const struct xml *element, const char *name)
{
    for (const char **pair = element->attributes; pair && *pair; pair += 2)
        if (text_equal(pair[0], name))
            return pair[1];
    return NULL;
}

bool xml_can_hold(const char *text)
{
    return text_is_utf8(text) && !text_has_control(text) && !strstr(text, "\uFFFE") &&
           !strstr(text, "\uFFFF");
}

void xml_add_escaped(struct buffer *buffer, const char *text)
{
    for (const char *c = text; *c; c++) {
        if (strchr("&<>\"'", *c))
            buffer_printf(buffer, "&#%d;", *c);
        else
            buffer_append(buffer, c, 1);
    }
}
