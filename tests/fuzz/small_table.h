/* A table with one service of each kind, under the signing name s3. */
#pragma once

#include "fuzz.h"

#include "model/table.h"
#include "net/openssl.h"

static inline struct table *small_table(void)
{
    static const char text[] =
        "\ns3\t[{\"name\":\"s3\",\"hosts\":[\"s3.{region}.{suffix}\"],\"prefixes\":[\"{labels}.\"],"
        "\"has_buckets\":true,\"operations\":{"
        "\"GetObject\":{\"access\":\"read\",\"route\":{\"method\":\"GET\",\"path\":[\"*\",\"**\"],"
        "\"optional\":[\"versionId\"]}},"
        "\"Copy\":{\"access\":\"write\",\"route\":{\"method\":\"PUT\",\"path\":[\"*\",\"**\"],"
        "\"query\":{\"a\":\"b\",\"c\":null},\"headers\":[\"x-amz-copy-source\"]}}}},"
        "{\"name\":\"rpc\",\"takes_action\":true,\"target_prefix\":\"P\",\"operations\":{"
        "\"Get\":{\"access\":\"read\",\"secret_if\":\"Open\"},\"Put\":{\"access\":\"write\"}}}]\n"
        "*hosts\t{\"{labels}.s3.{region}.{suffix}\":\"s3\"}\n*targets\t{\"P\":\"s3\"}\n"
        "*\t{\"regions\":\"^(us-[a-z]+-[0-9]+)$\",\"suffixes\":[\"invalid\"]}\n";
    static struct table *table;
    if (!table) {
        require(!openssl_load());
        table = table_of_text(text, sizeof text - 1);
    }
    return table;
}
