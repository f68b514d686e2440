/* Undo acts as the identity that made each change: the same profile, and any roles assumed again.
 * It acts only if that is still the same account. */
#pragma once

#include "gateway/sender.h"

struct senders;

/* `like` has the permit, the program and give_up, and must outlive them. */
struct senders *senders_new(const struct sender *like);
/* The sender for a thing's place, which stays theirs; or NULL and a `*problem`, which does too. */
struct sender *senders_find(struct senders *senders, json_t *place, const char **problem);
void senders_free(struct senders *senders);
