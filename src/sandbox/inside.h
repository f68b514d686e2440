/* What this program does when the sandbox starts it inside a jail. */
#pragma once

/* The exit status if the command could not be started, as in a shell. */
enum { SANDBOX_EXIT_NOT_RUN = 126 };

/* Tries each of the `paths`, which start with r to be read or with w to be written too. It changes
 * nothing, and prints SANDBOX_TRIAL_PASSED or what failed. Some file systems, such as Docker
 * Desktop's shared folders, pass every other test and then refuse all that Landlock grants. */
#define SANDBOX_TRIAL_COMMAND "--internal-trial"
#define SANDBOX_TRIAL_PASSED "the trial passed"
int sandbox_trial_main(const char *const *paths);

/* Puts a command under the supervisor, which bubblewrap cannot do, and becomes that command. The
 * `arguments` are a descriptor with the filter, a socket to the keeper, and the command's words.
 * The command's variables come with SANDBOX_ENTER_PREFIX before their names, so that one such as
 * LD_PRELOAD cannot run code before the filter is in force. */
#define SANDBOX_ENTER_COMMAND "--internal-enter"
#define SANDBOX_ENTER_PREFIX "JAILED_"
int sandbox_enter_main(const char *const *arguments, const char *const *env);

/* With no supervisor: listens for the proxy on the jail's own loopback, sends the listener on a
 * feed (feed.h), and becomes the command. The `arguments` are the feed's descriptor and the
 * command's words. */
#define SANDBOX_LISTEN_COMMAND "--internal-listen"
int sandbox_listen_main(const char *const *arguments);
