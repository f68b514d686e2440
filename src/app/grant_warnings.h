/* What the sandbox, as it is set up, gives away. Such grants are kept, but never in silence. */
#pragma once

#include "app/app.h"

/* Adds a sentence or two for each, with what to do about it. */
void grant_warnings_list(struct app *app, struct strv *warnings);
