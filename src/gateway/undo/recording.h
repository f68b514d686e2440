/* Each change's way into the journal. The functions do nothing for a request that is no change, or
 * if the journal is off. Call them in this order. */
#pragma once

#include "gateway/sender.h"

/* For a question: whether anything would be saved, given a row for the request. */
bool recording_can_save(const struct request *request, const struct sender *sender);

/* Once it is allowed, and before it has its real signature: reads what undo will need. */
void recording_prepare(struct request *request);
/* Just before it is sent, each time, with its request_report_of(). Returns NULL, or an allocated
 * reason why it must not be sent. For a read, it notes that the call has seen data. */
char *recording_add(struct request *request, json_t *report);
/* Of a batch of objects, only those with these keys were deleted. */
void recording_keep_only(struct request *request, const struct strv *keys);
/* Whether the next function needs the parameters of the reply, which may otherwise be NULL. */
bool recording_wants_reply(const struct request *request);
void recording_note_success(struct request *request, json_t *reply);
/* In place of a success: the report of its failure, as audit/operations.h describes it. */
void recording_note_error(struct request *request, json_t *report);
/* Whoever had the request admitted calls this when it is over, whatever came of it. */
void recording_end(struct request *request);
