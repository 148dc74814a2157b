/* `matchbench rank`: the monitor, which certify and bench start for each rank. */
#include "harness/rank.h"
#include "cli/command.h"

MB_COMMAND(rank, NULL)
{
    (void)argv;
    return mb_monitor_main(argc, mb_path_rank_program);
}
