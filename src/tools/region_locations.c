#include "tools/region_locations.h"

#include "base/mem.h"
#include "base/text.h"

static const struct location {
    const char *region, *continent, *country, *city;
} locations[] = {
    {"af-south-1", "Africa", "South Africa", "Cape Town"},
    {"ap-east-1", "Asia", "China", "Hong Kong"},
    {"ap-east-2", "Asia", "Taiwan", "Taipei"},
    {"ap-northeast-1", "Asia", "Japan", "Tokyo"},
    {"ap-northeast-2", "Asia", "South Korea", "Seoul"},
    {"ap-northeast-3", "Asia", "Japan", "Osaka"},
    {"ap-south-1", "Asia", "India", "Mumbai"},
    {"ap-south-2", "Asia", "India", "Hyderabad"},
    {"ap-southeast-1", "Asia", "Singapore", "Singapore"},
    {"ap-southeast-2", "Oceania", "Australia", "Sydney"},
    {"ap-southeast-3", "Asia", "Indonesia", "Jakarta"},
    {"ap-southeast-4", "Oceania", "Australia", "Melbourne"},
    {"ap-southeast-5", "Asia", "Malaysia", NULL},
    {"ap-southeast-6", "Oceania", "New Zealand", NULL},
    {"ap-southeast-7", "Asia", "Thailand", NULL},
    {"ca-central-1", "North America", "Canada", "Montreal"},
    {"ca-west-1", "North America", "Canada", "Calgary"},
    {"cn-north-1", "Asia", "China", "Beijing"},
    {"cn-northwest-1", "Asia", "China", "Ningxia"},
    {"eu-central-1", "Europe", "Germany", "Frankfurt"},
    {"eu-central-2", "Europe", "Switzerland", "Zurich"},
    {"eu-north-1", "Europe", "Sweden", "Stockholm"},
    {"eu-south-1", "Europe", "Italy", "Milan"},
    {"eu-south-2", "Europe", "Spain", NULL},
    {"eu-west-1", "Europe", "Ireland", "Dublin"},
    {"eu-west-2", "Europe", "United Kingdom", "London"},
    {"eu-west-3", "Europe", "France", "Paris"},
    {"eusc-de-east-1", "Europe", "Germany", NULL},
    {"il-central-1", "Middle East", "Israel", "Tel Aviv"},
    {"me-central-1", "Middle East", "United Arab Emirates", NULL},
    {"me-south-1", "Middle East", "Bahrain", "Manama"},
    {"mx-central-1", "North America", "Mexico", NULL},
    {"sa-east-1", "South America", "Brazil", "São Paulo"},
    {"us-east-1", "North America", "United States", "Northern Virginia"},
    {"us-east-2", "North America", "United States", "Ohio"},
    {"us-gov-east-1", "North America", "United States", NULL},
    {"us-gov-west-1", "North America", "United States", NULL},
    {"us-west-1", "North America", "United States", "Northern California"},
    {"us-west-2", "North America", "United States", "Oregon"},
};

json_t *region_locations_find(const char *region)
{
    struct location location = {0};
    for (size_t i = 0; i < COUNT_OF(locations); i++)
        if (text_equal(locations[i].region, region))
            location = locations[i];
    return json_pack("{ss? ss? ss?}", "continent", location.continent, "country", location.country,
                     "city", location.city);
}
