/* The exit status of each command, from what it found. */
#include "results/verdict/exit_status.h"

enum mb_exit mb_exit_of_run(const struct mb_exit_run *run)
{
    const size_t *count = run->targets;
    size_t known = count[MB_STANDING_KNOWN_DEFECT] + count[MB_STANDING_KNOWN_DEFECT_IN_DOUBT];
    size_t in_doubt = count[MB_STANDING_IN_DOUBT] + count[MB_STANDING_KNOWN_DEFECT_IN_DOUBT];
    /* A rejection is certain whatever else is in doubt, so it comes first. */
    if (count[MB_STANDING_FAULTY] > 0 || (known > 0 && !run->expect_known))
        return MB_EXIT_REJECTED;
    if (run->unfinished || in_doubt > 0 || (run->named && count[MB_STANDING_ABSENT] > 0))
        return MB_EXIT_INCOMPLETE;
    return count[MB_STANDING_SOUND] + known > 0 ? MB_EXIT_OK : MB_EXIT_INCOMPLETE;
}

bool mb_exit_compared_few(const struct mb_exit_comparison *comparison)
{
    return 2 * comparison->compared < comparison->figures;
}

enum mb_exit mb_exit_of_comparison(const struct mb_exit_comparison *comparison)
{
    if (comparison->worse > 0)
        return MB_EXIT_REJECTED;
    return comparison->unfinished || comparison->floor_worse || comparison->unconfirmed ||
                   mb_exit_compared_few(comparison)
               ? MB_EXIT_INCOMPLETE
               : MB_EXIT_OK;
}
