/* Waits while a request is held for a question, and notices if its sender gives up meanwhile. */
#pragma once

#include "gateway/request.h"

/* Returns whether `answer` has become readable while the sender still wants the request sent. */
bool waiting_for_answer(const struct request *request, int answer);
