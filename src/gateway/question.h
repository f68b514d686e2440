/* What the server is told about a request that is held, as new references. The request must have
 * been decoded. approval/consent.h describes the facts, and approval/view.h the view. */
#pragma once

#include "gateway/request.h"

/* `part_of` is the same for the parts of one copy, and otherwise NULL. */
json_t *question_facts(const struct request *request, bool needs_yes, const char *part_of);
/* With `may_read`, it reads what is there now, and so waits for AWS. */
json_t *question_view(struct request *request, bool may_read);
