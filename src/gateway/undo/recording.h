/* Each change's way into the journal. The functions do nothing for a request that is no change, or
 * if the journal is off. Call them in this order. */
#pragma once

#include "gateway/own_request.h"

/* For a question: whether anything would be saved, given a row for the request. */
bool recording_can_save(const struct request *request, const struct sender *sender);

/* Once it is allowed, and before it has its real signature: reads what undo will need. */
void recording_prepare(struct request *request);
/* Just before it is sent, each time. Returns NULL, or an allocated reason why it must not be. For a
 * read, it notes that the call has seen data. */
char *recording_add(struct request *request);
/* Its reply has a status of success. If that reply tells of a failure all the same, this reports
 * the failure and returns its allocated code. */
char *recording_note_reply(struct request *request, const struct http_head *response,
                           const struct buf *body);
/* Takes the report of its failure, as audit/operations.h describes it. */
void recording_note_error(struct request *request, json_t *report);
void recording_free(struct recording *recording);
