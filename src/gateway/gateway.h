/* The gateway: the process through which commands reach AWS. It is this program, started afresh in
 * a jail of its own, so neither the server nor the shim ever loads TLS or gets a resolved key.
 *
 * Unlike the server it has threads, one for each pass and each visit, so that a request reads as
 * one sequence of steps. cli/gateway_process.c is the server's side. */
#pragma once

#define GATEWAY_COMMAND "--internal-gateway"

/* `arguments` are the server's version and, for sealed commands, the table's file and a folder for
 * large bodies. Passes arrive on DOOR_FD, and the gateway asks for resolvers there. It returns an
 * exit code once that door has closed and the last pass has ended. */
int gateway_main(const char *const *arguments);
enum { GATEWAY_EXIT_BAD_TABLE = 3 };
