/* A table with one service of each kind, under the signing name s3. Its lines have to be sorted. */
#pragma once

#include "fuzz.h"

#include "model/table.h"
#include "net/openssl.h"

/* A structure with a member of each type, and those that `more` adds. */
#define EACH_TYPE(service, more)                                                                   \
    service                                                                                        \
        "/All\t{'required':['Name'],'members':{" more "'Name':{},'Text':{'name':'t'},"             \
        "'Password':{'sensitive':true},'Count':{'type':'integer'},'Share':{'type':'double'},"      \
        "'Flag':{'type':'boolean'},'Time':{'type':'timestamp'},'Bytes':{'type':'blob'},"           \
        "'Inner':{'type':'structure','shape':'All'},'Names':{'type':'list','item':{'name':'n'}},"  \
        "'Items':{'type':'list','flat':true,'item':{'type':'structure','shape':'All'}},"           \
        "'Map':{'type':'map','key':{},'value':{}}}}\n"
#define OUTSIDE_THE_BODY                                                                           \
    "'Bucket':{'in':'uri'},'Key':{'in':'uri'},'Version':{'in':'querystring','name':'versionId'},"  \
    "'Source':{'in':'header','name':'x-amz-copy-source'},'Json':{'in':'header','json':true},"      \
    "'Meta':{'in':'headers','name':'x-amz-meta-','type':'map','key':{},'value':{}},"               \
    "'Codes':{'in':'header','type':'list','item':{}},"
#define OF_ALL(more) "()\t{" more "'input':'All','output':'All'}\n"

static inline struct table *small_table(void)
{
    /* clang-format off */
    static char text[] =
        "*hosts\t{'{labels}.s3.{region}.{suffix}':'s3'}\n"
        "*targets\t{'P':'s3'}\n"
        "ec2/\t{'protocol':'ec2','version':'1'}\n"
        EACH_TYPE("ec2", "")
        "ec2/Put" OF_ALL("")
        "form/\t{'protocol':'query','version':'1'}\n"
        EACH_TYPE("form", "")
        "form/Put" OF_ALL("'wrapper':'Result',")
        "rest/\t{'protocol':'rest-json'}\n"
        EACH_TYPE("rest", OUTSIDE_THE_BODY)
        "rest/Put" OF_ALL("'method':'PUT','uri':'/{Bucket}/{Key+}/end?a=b',")
        "rpc/\t{'protocol':'json','target_prefix':'P','json_version':'1.0','hidden':['Map']}\n"
        EACH_TYPE("rpc", "'Any':{'type':'document'},")
        "rpc/DeleteThing" OF_ALL("")
        "rpc/Get" OF_ALL("")
        "rpc/GetThing" OF_ALL("")
        "rpc/Put" OF_ALL("")
        "rpc/PutThing" OF_ALL("")
        "s3\t[{'name':'s3','hosts':['s3.{region}.{suffix}'],'prefixes':['{labels}.'],"
            "'has_buckets':true,'operations':{"
            "'GetObject':{'access':'read','route':{'method':'GET','path':['*','**'],"
                "'optional':['versionId']}},"
            "'Put':{'access':'write','route':{'method':'PUT','path':['*','**'],"
                "'query':{'a':'b','c':null},'headers':['x-amz-copy-source']}}}},"
            "{'name':'rpc','takes_action':true,'target_prefix':'P','operations':{"
            "'Get':{'access':'read','read_if':'no_lambda'},'Put':{'access':'write'}}}]\n"
        "s3/\t{'protocol':'rest-xml'}\n"
        EACH_TYPE("s3", OUTSIDE_THE_BODY "'Kind':{'attribute':true,'name':'xsi:type'},")
        "s3/GetObject" OF_ALL("'method':'GET','uri':'/{Bucket}/{Key+}',")
        "s3/Put" OF_ALL("'method':'PUT','uri':'/{Bucket}/{Key+}?a=b',")
        "~\t{'regions':'^(us-[a-z]+-[0-9]+)$','suffixes':['invalid']}\n";
    /* clang-format on */
    static struct table *table;
    if (!table) {
        for (char *quote = text; (quote = strchr(quote, '\''));)
            *quote = '"';
        require(!openssl_load());
        table = table_of_text(text, sizeof text - 1);
        require(table && table_line(table, "rpc/All") && table_services(table, "s3"));
    }
    return table;
}
