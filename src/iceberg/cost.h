#pragma once

#include "iceberg/metadata.h"

/* About the most memory that parsing this text takes, the result included. It allocates next to nothing. */
size_t metadata_parse_cost(enum metadata_kind kind, struct bytes text);
