/* `matchbench rank`: what certify and bench start on each host. */
#include "harness/rank.h"
#include "cli/command.h"
#include "conformance/faults/fault.h"

MB_COMMAND(rank, NULL)
{
    return mb_monitor_main(argc, argv, mb_fault_wrap);
}
