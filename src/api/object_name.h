/* An object named by "warehouse", "namespace", and "table", "view" or "function". With none, the server. */
#pragma once

#include "api/request.h"

MUST_CHECK bool object_name_from_body(const struct request *req, struct name *name, struct error *err);

/* The namespace's levels are joined with %1F, as in a path. */
MUST_CHECK bool object_name_from_query(const struct request *req, struct name *name, struct error *err);
