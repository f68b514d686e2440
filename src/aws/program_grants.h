/* Works out what an installed program needs to read, without opening the secrets that lie beside
 * folders such as ~/bin, ~/.local/bin and ~/.cargo/bin. */
#pragma once

#include "sandbox/policy.h"

/* Grants the programs in each absolute entry of a PATH. */
void program_grants_allow_search_path(struct sandbox_policy *policy, const char *home,
                                      const char *search_path);
/* Grants one program, its libraries and its interpreter. */
void program_grants_allow(struct sandbox_policy *policy, const char *home, const char *program);
