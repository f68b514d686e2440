/* The code that rows of things.inc name, each function as in struct thing_code. */
#pragma once

#include "gateway/undo/things.h"

/* An entry that has a text under this name cannot serve as a state. */
#define QUIRKS_PROBLEM "aws-mcp:problem"
#define QUIRKS_MOVED_FILE "a file was moved there, of which it may be the only copy"
#define QUIRKS_NO_DATA "its data is saved only with AWS_MCP_UNDO=data"

/* objects.c */
json_t *objects_read(struct state_reader *reader, json_t *key);
void objects_settle(json_t *thing, json_t *scope);
json_t *objects_put(struct state_reader *reader, json_t *thing, json_t *now);
/* False, with the reader's problem, for a copy whose source is no longer as it was copied. */
bool objects_has_its_source(struct state_reader *reader, json_t *thing);

/* items.c */
void items_tidy(json_t *entry);
json_t *items_list(struct state_reader *reader, const struct thing_kind *kind, json_t *scope);

/* firewall.c */
void firewall_tidy(json_t *entry);
json_t *firewall_list(struct state_reader *reader, const struct thing_kind *kind, json_t *scope);
json_t *firewall_put(struct state_reader *reader, json_t *thing, json_t *now);

/* quirks.c */
void quirks_tidy_bucket(json_t *entry);
void quirks_tidy_versioning(json_t *entry);
void quirks_tidy_notifications(json_t *entry);
void quirks_tidy_route(json_t *entry);
void quirks_settle_tag(json_t *thing, json_t *scope);
void quirks_tidy_documents(json_t *entry);
void quirks_tidy_record(json_t *entry);
void quirks_tidy_function(json_t *entry);
void quirks_tidy_secret(json_t *entry);
json_t *quirks_read_whole_secret(struct state_reader *reader, json_t *key);
void quirks_tidy_queue(json_t *entry);
void quirks_tidy_topic(json_t *entry);
void quirks_tidy_alarm(json_t *entry);
void quirks_tidy_rule(json_t *entry);
void quirks_tidy_parameter(json_t *entry);
json_t *quirks_read_parameter(struct state_reader *reader, json_t *key);
void quirks_settle_parameter(json_t *thing, json_t *scope);
json_t *quirks_put_parameter(struct state_reader *reader, json_t *thing, json_t *now);
void quirks_settle_group_size(json_t *thing, json_t *scope);
