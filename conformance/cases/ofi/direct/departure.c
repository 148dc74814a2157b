/* A target that goes away in the middle of an access. */
#include "conformance/cases/ofi/rig/rig.h"

MB_RULES(MB_FI_RULE("ofi_ep.target_closes",
                    "fi_endpoint(3), fi_close; fi_domain(3), Resource "
                    "Management",
                    "When an endpoint closes during a read or write of its memory, the initiator "
                    "goes on with its other peers."))

MB_FI_SLOW_CASE(ofi_ep, target_closes, .axes = {"call: fi_write fi_read", "size: 8M"})
{
    const char *call = mb_fi_value(t, "call");
    mb_fi_pair(t, (struct mb_fi_needs){FI_MSG | FI_RMA});
    struct mb_fi_ep *goes = t->b, *stays = mb_fi_open(t);
    mb_fi_introduce(t->a, stays);
    mb_fi_pass(t->a, goes, 8);
    mb_fi_pass(t->a, stays, 8);
    /* It may end in any way, or never. One poll lets it begin. */
    mb_fi_transfer(t, (struct mb_fi_args){call, .len = mb_fi_size(t)});
    mb_fi_poll(t, &(struct mb_fi_wait){0});
    mb_fi_close_endpoint(goes);
    mb_fi_settle(t);
    t->b = stays;
    mb_fi_expect_transfer(mb_fi_transfer(t, (struct mb_fi_args){call, .len = 20000}));
    mb_fi_pass(stays, t->a, 8);
}
