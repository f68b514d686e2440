/* The templates of each operation's ARNs. tests/programs/arn_table derives them.
 *
 * A line of arn_table.inc is a template, and then the operations that have it. A template is one of
 *
 *   :SERVICE:REGION:ACCOUNT:RESOURCE   an ARN without its partition. In the file, the service's
 *                                      usual start is left out. % is the request's own region or
 *                                      account, and a place such as {VolumeId} takes parameters
 *   =PARAMETER                         the parameter is the ARN
 *   +ACTION?PARAMETERS>TEMPLATE        a further action, needed if one of the parameters is given.
 *                                      Without a template it is for the request's own resources.
 *                                      Without parameters it is needed if a place gets filled
 *
 * A place has parameters with commas between them. A.B is a member of a structure, or of each in a
 * list, and A.* is each key of a map.
 *
 *   {A,B}    each value of A and of B. If there is none, a wildcard, or the request's own region or
 *            account. A value may also be the ARN
 *   {@A}     A can only be the ARN, and counts even if it has another form than the template
 *   {~A}     A can only be an ARN, which may be that of something else
 *   {A,+B}   B names further resources, as a copy's source does, and never stands in for A
 *   {A,!B}   B may name further resources in another way, so if it is given there is a wildcard */
#pragma once

#include "base/strv.h"

/* A new list of an operation's templates, each in full. Any thread may call it. */
struct strv arn_table_templates(const char *service, const char *operation);
