/* Text files that the build puts into the program, with cmake/embed.cmake. */
#pragma once

/* In a table of them, the last has no name. */
struct embedded_file {
    const char *name; /* relative to their folder */
    const char *text;
};
