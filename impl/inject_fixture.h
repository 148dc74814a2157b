/* Makes one of a thread's allocations or system calls fail, and keeps track of its memory. The
 * linker sends the library's calls here. The only module is tcp, which is linked in, and the only
 * interface is loopback. */
#ifndef MB_INJECT_FIXTURE_H
#define MB_INJECT_FIXTURE_H

#include <stdbool.h>

struct mb_inject {
    int doomed;         /* the call that fails for want of memory, counted from 1; 0 for none */
    int calls;          /* so far */
    const char *failed; /* the doomed call's name, once it has been made */
    bool elsewhere;     /* the thread seems to be on a host of its own */
    int mappings;
    void *blocks[256];
};

/* The calling thread's plan, or NULL to leave its memory untracked. */
extern _Thread_local struct mb_inject *mb_inject;

bool mb_inject_leaked(const struct mb_inject *inject);

#endif
