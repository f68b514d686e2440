/* The gateway: the process through which commands reach AWS. It is this program, started afresh in
 * a jail of its own, so neither the server nor the shim ever loads TLS or gets a resolved key.
 *
 * Unlike the server it has threads, one for each permit and each request, so that a request reads
 * as one sequence of steps. gateway_control/process.c is the server's side.
 *
 * Each run of the CLI has a permit (permit.h), and starts a conversation (conversation.h) for each
 * thing that it wants. All other programs of a stage share a permit, and come in through the proxy
 * (proxy/connection.h). Either way, a request for AWS goes through these files in turn:
 *
 *   exchange.c    reads its body, and holds that in a spool unless it streams
 *   naming.c      finds its operation and class, with hosts.c, rest_routes.c and access.c
 *   admission.c   checks its host and its contents
 *   permission.c  applies the rules, with accounts.c, and asks the person if they say so
 *   question.c    says what the request would do, with effect/ and the reads of own_request.c
 *   report.c      tells the server, for the audit log, and has a change recorded
 *   undo/         saves what is there, and writes a change to the journal; it also undoes calls
 *   keys.c        finds the real keys behind its stand-in, and signs with them
 *   relay.c       sends it on a connection from the pool, and passes on the response
 *   reply.c       takes the secrets out of a reply, and exchanges any keys for stand-ins */
#pragma once

#define GATEWAY_COMMAND "--internal-gateway"

/* `arguments` are the server's version, the table's folder, a folder for large bodies, the
 * journal's folder or "", and the CA bundle that is likely to be used. Permits arrive on
 * CONTROL_FD, and the gateway asks there for resolvers and for missing parts of the table. It
 * returns an exit code once that control socket has closed and the last permit has ended. */
int gateway_main(const char *const *arguments);
enum { GATEWAY_EXIT_BAD_TABLE = 3 };

/* Makes the proxy's certificate authority, as in net/authority.h, and returns an exit code. The
 * certificate goes to stdout, and the secret to CONTROL_FD. This is a process of its own because a
 * program reads the certificate as it starts, long before a gateway may be needed. */
#define GATEWAY_AUTHORITY_COMMAND "--internal-authority"
int gateway_authority_main(void);
