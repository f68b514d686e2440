/* Where a change comes from, as far as its user agent and the requests before it tell. A command
 * can write any user agent, which gains it no more than a change that is not saved. */
#pragma once

#include "gateway/request.h"

/* Call for each request that is sent. */
void origin_note(const struct request *request);
/* Whether the request's call has read data, which it may have written elsewhere. */
bool origin_has_read_data(const struct request *request);
/* The tool that keeps a state of its own; or NULL. */
const char *origin_maker(const struct request *request);
/* Whether Terraform itself sends it, for its state or the lock on that, and no provider. */
bool origin_is_a_backend(const struct request *request);
bool origin_is_for_a_lock(const struct request *request);
bool origin_is_a_moved_file(const struct request *request);
/* Its parameters, with what objects.c needs to know of an object's origin. Call it for each part of
 * an upload too. A new reference. */
json_t *origin_parameters(const struct request *request);
