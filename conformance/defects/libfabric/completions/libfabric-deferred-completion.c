/* Deferred work that has FI_COMPLETION must write a completion (fi_trigger(3), DEFERRED WORK
 * QUEUES). No other software provider takes deferred work, so none is named as sound.
 *
 * Build: cc -o repro libfabric-deferred-completion.c -lfabric
 * Run:   ./repro sockets
 */
#include "../libfabric-ends.h"
#include <rdma/fi_trigger.h>

static void scenario(void)
{
    static char byte;
    static struct iovec iov = {&byte, 1};
    static struct fi_deferred_work work = {.threshold = 1, .op_type = FI_OP_SEND};
    static struct fi_op_msg send;
    struct fi_cntr_attr attr = {.events = FI_CNTR_EVENTS_COMP};
    struct fi_cq_tagged_entry entry;
    open_ends((struct options){FI_TRIGGER});
    MUST(fi_cntr_open(a.domain, &attr, &work.triggering_cntr, NULL));
    MUST(fi_cntr_open(a.domain, &attr, &work.completion_cntr, NULL));
    send = (struct fi_op_msg){a.ep, {&iov, NULL, 1, a.peer, &work.context}, FI_COMPLETION};
    work.op.msg = &send;
    struct request *in = post_receive(&b, FI_ADDR_UNSPEC, 1, FI_COMPLETION);
    a.resting = true;
    MUST(fi_control(&a.domain->fid, FI_QUEUE_WORK, &work));
    MUST(fi_cntr_add(work.triggering_cntr, 1));
    bool reported = false;
    UNTIL((reported |= fi_cq_read(a.cq, &entry, 1) == 1, in->completions > 0) &&
          fi_cntr_read(work.completion_cntr) == 1);
    UNTIL(reported || fi_cq_read(a.cq, &entry, 1) == 1);
}

int main(int argc, char **argv)
{
    return run_alone(argc, argv, scenario);
}
