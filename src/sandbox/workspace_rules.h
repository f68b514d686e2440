/* The names in a workspace that commands must leave alone, because git, editors, MCP clients and
 * version managers run what they find under them, unasked and outside the sandbox.
 *
 * Names are compared as the most lenient file system would. So .GIT is protected too. */
#pragma once

#include <stdbool.h>

/* Patterns in lower case, where only * is special. */
extern const char *const workspace_protected_names[]; /* at any depth */
/* Every other hidden entry at the top is protected, and closed to aws_cli_read. */
extern const char *const workspace_writable_hidden_names[];
extern const char *const workspace_readable_hidden_names[];

/* Whether an entry with this name is protected below the top. */
bool workspace_protects_name(const char *name);
/* `relative` is the path from the workspace, which is "" for the workspace itself. */
bool workspace_protects(const char *relative);
bool workspace_hides(const char *relative);
