/* The exit status of each command, from what it found. */
#ifndef MB_RESULTS_VERDICT_EXIT_STATUS_H
#define MB_RESULTS_VERDICT_EXIT_STATUS_H

#include <stdbool.h>
#include <stddef.h>

enum mb_exit {
    MB_EXIT_OK = 0,
    MB_EXIT_REJECTED = 1,   /* a target is rejected, or a comparison found a regression */
    MB_EXIT_USAGE = 2,      /* wrong usage or bad input */
    MB_EXIT_INCOMPLETE = 3, /* it could not run, or cannot tell */
};

/* What became of one target. A later one outweighs an earlier one. */
enum mb_standing {
    MB_STANDING_ABSENT,       /* it refused to open, for want of a device or library */
    MB_STANDING_SOUND,        /* all that was asked for ran, and nothing was wrong */
    MB_STANDING_KNOWN_DEFECT, /* the same, but for known defects */
    MB_STANDING_IN_DOUBT,     /* something that was asked for did not run, or cannot be told */
    MB_STANDING_KNOWN_DEFECT_IN_DOUBT,
    MB_STANDING_FAULTY, /* it is rejected, and no known defect explains that */
    MB_STANDING_COUNT,
};

/* A run of certify or bench. */
struct mb_exit_run {
    size_t targets[MB_STANDING_COUNT]; /* how many have each standing */
    bool named;                        /* the user named them, so each has to be present */
    bool expect_known;                 /* --expect-known */
    bool unfinished;                   /* it was interrupted, or its files are not all written */
};

enum mb_exit mb_exit_of_run(const struct mb_exit_run *run);

/* A comparison of two runs. */
struct mb_exit_comparison {
    size_t worse;     /* regressions, new failures, and what was lost */
    size_t figures;   /* that both runs have */
    size_t compared;  /* those of them that could be compared */
    bool floor_worse; /* the machine or network under the figures got slower */
    bool unconfirmed; /* a figure is clearly worse, but perhaps only by disturbance */
    bool unfinished;  /* a run is not whole */
};

/* Whether too few figures could be compared for a comparison to say that all is well. */
bool mb_exit_compared_few(const struct mb_exit_comparison *comparison);

enum mb_exit mb_exit_of_comparison(const struct mb_exit_comparison *comparison);

#endif
