/* Where a rank was when it crashed. */
#ifndef MB_HARNESS_RANK_CRASH_H
#define MB_HARNESS_RANK_CRASH_H

struct mb_crash_site {
    char frame[96];  /* the top one outside the C library, as "libmpi.so:MPI_Finalize"; or "" */
    char stack[768]; /* a line for each frame, from the top */
};

/* Fill in site when a fatal signal comes, and then die of it. Another process must share site. */
void mb_crash_watch(struct mb_crash_site *site);

#endif
