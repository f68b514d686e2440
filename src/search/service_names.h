/* The names by which people call a service. They are compared in their joined form, in lower case
 * and with only letters and digits, so "acm-pca", "ACM PCA" and "acmpca" are one name. */
#pragma once

#include <stdbool.h>

#include "base/strv.h"

/* Allocated. */
char *service_name_join(const char *text);
/* The joined names of a service, from its command, the titles in its model and its nicknames.
 * Each has a space on either side. Allocated. */
char *service_names_of(const char *service, const struct strv *titles);
/* Whether a joined name is also everyday English, as "connect" and "backup" are. */
bool service_name_is_ordinary(const char *name);
