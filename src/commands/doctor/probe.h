/* The acts that doctor tries, each in a new copy of this program inside a jail. None changes
 * anything that was there before. */
#pragma once

#define PROBE_COMMAND "doctor-probe"
enum { PROBE_SUCCEEDED = 0, PROBE_REFUSED = 10 };

/* `act` is read, edit, create or mode (a path), git (a new folder), tcp or udp (a loopback port),
 * local (a socket's path), signal or inspect (a process id). */
int probe_main(const char *act, const char *target);
