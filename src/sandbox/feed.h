/* How the connections of a jail's programs reach the server, which hands them to the proxy.
 *
 * A feed is a socket with one JSON object on each line. The supervisor has one, and where there is
 * no supervisor Python opens its own (plugin/script/link.py). So nothing in a feed is trusted.
 *
 *   {"program": ID, "argv": [...]}   comes with a connection that the program has made
 *       "address"                    it was made to this port on loopback, and not to the proxy
 *       "variables"                  those of FEED_VARIABLES with which the program started
 *       "awaits_welcome"             the server first writes one byte to the connection
 *   {"program": ID, "exit": STATUS}  the program has ended
 *   {"refused": ADDRESS}             a program could not connect there, or listen there
 *   {"listener": true}               comes with a socket on which the connections arrive */
#pragma once

#include "base/json.h"

#define FEED_VARIABLES WORDS("HOME=*", "AWS_PROFILE=*")

/* Where programs find the proxy on Linux. Nothing outside the jail listens there. */
#define FEED_PROXY_HOST "127.65.87.83"
enum { FEED_PROXY_PORT = 3128 };

/* Takes over `message`. `passed` stays the caller's, and may be -1. */
bool feed_send(int feed, json_t *message, int passed);
