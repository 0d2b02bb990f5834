/* Filling in a reply. Those that cannot fail return true, so that a handler can end with one. */
#pragma once

#include "api/request.h"
#include "catalog/delegation.h"
#include "catalog/metadata_files.h"

bool reply_nothing(struct request *req);

/* The text must live as long as the attempt. */
bool reply_text(struct request *req, struct bytes text);

/* NULL, which is an operation's failure, gives false. */
bool reply_json(struct request *req, const json_t *json);

/* Takes the value over. */
bool reply_new_json(struct request *req, json_t *json);

/* A CommitTableResponse, or a LoadViewResult. */
bool reply_version(struct request *req, const struct table *table);

/* What this caller, with this client, is told about reaching the table's files. */
MUST_CHECK const struct delegation *reply_delegation(struct request *req, const struct table *table,
                                                     struct error *err);

/* A LoadTableResult, with what the caller needs to reach the files, or a LoadViewResult. */
MUST_CHECK bool reply_table(struct request *req, const struct table *table, enum snapshot_mode mode,
                            struct error *err);

/* In place of whatever was filled in. */
void reply_error(struct request *req, const struct error *err);
