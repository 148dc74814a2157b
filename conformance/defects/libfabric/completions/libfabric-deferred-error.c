/* Deferred work must start when the success and error values of its triggering counter add up to
 * the threshold (fi_trigger(3), DEFERRED WORK QUEUES). No other software provider takes deferred
 * work, so none is named as sound.
 *
 * Build: cc -o repro libfabric-deferred-error.c -lfabric
 * Run:   ./repro sockets
 */
#include "../libfabric-ends.h"
#include <rdma/fi_trigger.h>

static void scenario(void)
{
    static struct fi_op_cntr add = {.value = 1};
    static struct fi_deferred_work work = {
        .threshold = 2, .op_type = FI_OP_CNTR_ADD, .op.cntr = &add};
    struct fi_cntr_attr attr = {.events = FI_CNTR_EVENTS_COMP};
    open_ends((struct options){FI_TRIGGER});
    MUST(fi_cntr_open(a.domain, &attr, &work.triggering_cntr, NULL));
    MUST(fi_cntr_open(a.domain, &attr, &add.cntr, NULL));
    MUST(fi_control(&a.domain->fid, FI_QUEUE_WORK, &work));
    MUST(fi_cntr_adderr(work.triggering_cntr, 1));
    MUST(fi_cntr_add(work.triggering_cntr, 1));
    UNTIL(fi_cntr_read(add.cntr) == 1);
}

int main(int argc, char **argv)
{
    return run_alone(argc, argv, scenario);
}
