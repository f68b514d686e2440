/* The XML body of a request, for encode.c. */
#pragma once

#include "model/shapes.h"

struct xml_root {
    const char *name, *namespace; /* the second may be NULL */
    json_t *members;              /* of its structure */
};

/* Leaves out the members that travel elsewhere. False if a parameter does not fit the model, or is
 * a map, which no request of S3 or Route 53 has in its body. */
bool encode_xml(struct model model, struct xml_root root, json_t *parameters, struct buf *out);
