#include "sandbox/backend.h"
#include "sandbox/inside.h"

const struct sandbox_backend *const sandbox_backends[] = {&seatbelt_backend, NULL};

/* Not all of /System: the data volume, with the home folders, is mounted below it. */
const char *const sandbox_system_paths[] = {
    "/usr",
    "/bin",
    "/sbin",
    "/etc",
    "/opt",
    "/nix/store",
    "/System/Library",
    "/System/Cryptexes",
    "/System/Volumes/Preboot/Cryptexes",
    "/Library/Apple",
    "/Library/Developer",
    "/Library/Frameworks",
    "/Library/Preferences", /* Xcode's python3 and git look there for its licence */
    "/Applications/Xcode.app",
    "/var/db/dyld",
    "/var/db/timezone",
    "/var/select",
    NULL,
};

/* Only bubblewrap starts it. */
int sandbox_enter_main(const char *const *arguments, const char *const *env)
{
    return 1;
}
