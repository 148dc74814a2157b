/* Handing a reproducer to the user, and reading how to build and run it. */
#ifndef MB_CONFORMANCE_DEFECTS_REPRODUCER_H
#define MB_CONFORMANCE_DEFECTS_REPRODUCER_H

#include <jansson.h>
#include <stdbool.h>

/* Copy DIR/NAME to the folder to, so that it builds there: the headers that it includes from its
 * own folder or the one above go beside it, and so do theirs. False if NAME was not copied. */
bool mb_reproducer_copy(const char *dir, const char *name, const char *to);

/* What the first comment of a C file says: see README.md. Each array holds shell words. */
struct mb_reproducer_header {
    bool is_mpi;
    int ranks;
    json_t *flags, *variables, *arguments;
    bool takes_seconds; /* HANG_SECONDS and RUN_SECONDS may be defined for it */
};

/* False if it lacks either line, or gives the launcher options that cannot be passed on. Free the
 * header either way. */
bool mb_reproducer_read_header(const char *path, struct mb_reproducer_header *header);
void mb_reproducer_free_header(struct mb_reproducer_header *header);

#endif
