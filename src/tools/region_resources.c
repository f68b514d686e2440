#include <string.h>

#include "base/mem.h"
#include "base/text.h"
#include "tools/gather.h"

enum { MAX_CODE = 40 };

static bool is_current(const struct tools *tools, const char *code)
{
    return text_equal(code, credentials_region(tools_credentials(tools)));
}

static const char *description_of(const json_t *known, const char *code)
{
    const char *description = json_text_at(known, "description");
    return description ? description : code;
}

/* Those of the current region's partition: the others take another account. */
static void add_known_regions(struct strv *codes, const struct tools *tools, json_t *known)
{
    const char *code, *partition = "aws";
    json_t *region;
    json_object_foreach (known, code, region)
        if (is_current(tools, code))
            partition = json_text_at(region, "partition");
    json_object_foreach (known, code, region)
        if (text_equal(json_text_at(region, "partition"), partition))
            strv_add(codes, code);
}

static void finish_regions(struct mcp_call *call, struct tools *tools,
                           const struct gather_results *results)
{
    AUTO_JSON *answer = gather_json(results, 0);
    AUTO_STRV codes = json_strings(json_object_get(answer, "Regions"), "RegionName");
    const char *note = NULL;
    if (!codes.count) {
        add_known_regions(&codes, tools, results->catalog_answer);
        note = codes.count ? "AWS did not list the regions. These are from the CLI's data, and the "
                             "account may not have enabled all of them."
                           : "Neither AWS nor the CLI listed the regions.";
    }
    json_t *regions = json_array();
    STRV_FOREACH (code, &codes)
        json_array_append_new(
            regions, json_pack("{ss ss sb}", "name", code, "description",
                               description_of(json_object_get(results->catalog_answer, code), code),
                               "is_current", is_current(tools, code)));
    mcp_resource_succeed(call, json_pack("{so ss*}", "regions", regions, "note", note));
}

static void read_regions(struct mcp_call *call, void *tools, const char *variable)
{
    gather_start(call, tools,
                 &(struct gather_options){.commands = {WORDS("ec2", "describe-regions")},
                                          .catalog_question = WORDS("regions"),
                                          .finish = finish_regions});
}

const struct mcp_resource regions_resource = {
    .uri = "aws://config/regions",
    .name = "aws_regions",
    .description = "The regions that the account can use, and which one is the default.",
    .read = read_regions,
};

/* Where the regions are. The CLI's data does not say. */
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

/* Each member is null if it is not known or AWS does not name it. */
static json_t *location_of(const char *region)
{
    struct location location = {0};
    for (size_t i = 0; i < COUNT_OF(locations); i++)
        if (text_equal(locations[i].region, region))
            location = locations[i];
    return json_pack("{ss? ss? ss?}", "continent", location.continent, "country", location.country,
                     "city", location.city);
}

static json_t *zones_in(const json_t *answer)
{
    json_t *zones = json_array(), *zone;
    size_t i;
    json_array_foreach (json_object_get(answer, "AvailabilityZones"), i, zone)
        json_array_append_new(
            zones, json_pack("{ss? ss? ss? ss?}", "name", json_text_at(zone, "ZoneName"), "state",
                             json_text_at(zone, "State"), "zone_id", json_text_at(zone, "ZoneId"),
                             "zone_type", json_text_at(zone, "ZoneType")));
    return zones;
}

/* Allocated. */
static char *note_on_region(const struct gather_results *results, bool has_zones)
{
    struct buf note = {0};
    if (results->is_late)
        buf_add_text(&note, "Not every answer came in time, so another read may give more. ");
    if (!has_zones)
        buf_add_text(&note, "AWS did not list the availability zones. ");
    buf_add_text(
        &note,
        results->catalog_answer
            ? "The services are those in the CLI's endpoint data, which leaves out some new ones."
            : "The CLI did not list the services.");
    return buf_take(&note);
}

static void finish_region(struct mcp_call *call, struct tools *tools,
                          const struct gather_results *results)
{
    const char *code = results->subject;
    const json_t *known = results->catalog_answer;
    AUTO_JSON *answer = gather_json(results, 0);
    AUTO_JSON *zones = zones_in(answer);
    if (json_object_get(known, "unknown") && !json_array_size(zones)) {
        mcp_resource_missing(call, "No such region; aws://config/regions lists them.");
        return;
    }
    AUTO_FREE char *note = note_on_region(results, answer != NULL);
    json_t *services = json_object_get(known, "services");
    mcp_resource_succeed(call, json_pack("{ss ss so sO so sb ss}", "code", code, "name",
                                         description_of(known, code), "geographic_location",
                                         location_of(code), "availability_zones", zones, "services",
                                         services ? json_incref(services) : json_array(),
                                         "is_current", is_current(tools, code), "note", note));
}

static void read_region(struct mcp_call *call, void *tools, const char *code)
{
    if (!text_is_word(code, "-") || code[0] == '-' || strlen(code) > MAX_CODE) {
        mcp_resource_missing(call, "That is not a region's code, such as eu-west-1.");
        return;
    }
    gather_start(call, tools,
                 &(struct gather_options){
                     .commands = {WORDS("ec2", "describe-availability-zones", "--region", code)},
                     .catalog_question = WORDS("region", code),
                     .subject = code,
                     .finish = finish_region,
                 });
}

const struct mcp_resource region_resource = {
    .uri = "aws://config/regions/{region}",
    .name = "aws_region_details",
    .description = "One region's place, availability zones and services.",
    .read = read_region,
};
