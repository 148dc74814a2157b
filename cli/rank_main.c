/* matchbench-rank: the process under test. */
#include "conformance/faults/fault.h"
#include "harness/rank.h"

/* Visible for rank_loader.c. */
__attribute__((visibility("default"))) int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    return mb_rank_main(argc, (const char *const *)argv, mb_fault_wrap);
}
