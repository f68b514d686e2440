/* Where the regions are. The CLI's data does not say. */
#pragma once

#include "base/json.h"

/* {continent, country, city}, each null if it is not known or AWS does not name it. */
json_t *region_locations_find(const char *region);
