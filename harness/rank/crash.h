/* Where a rank was when it crashed. */
#ifndef MB_HARNESS_RANK_CRASH_H
#define MB_HARNESS_RANK_CRASH_H

#include <stdint.h>

#define MB_MAX_FRAMES 40

struct mb_crash_site {
    char frame[96]; /* the top one outside the C library, as "libmpi.so:MPI_Finalize"; or "" */
};

/* The frames of the thread that crashed, from the top, as the loader knows them. */
struct mb_crash_trace {
    unsigned count;
    struct mb_crash_frame {
        uintptr_t address, file_base, function_base;
        char file[512], function[96];
    } frames[MB_MAX_FRAMES];
};

/* Fill in both when a fatal signal comes, and then die of it. Another process must share them. */
void mb_crash_watch(struct mb_crash_site *site, struct mb_crash_trace *trace);

#endif
