/* Memory registration: its modes, keys and access rights. */
#include "conformance/cases/ofi/rig/rig.h"

MB_RULES(MB_FI_RULE("ofi_mr.modes", "fi_mr(3), Memory Registration Modes",
                    "A provider demands no mr_mode that was not offered, and addresses regions as "
                    "the mode that it reports says."),
         MB_FI_RULE("ofi_mr.keys", "fi_mr(3), requested_key and ERRORS",
                    "Each key reaches its own region. A requested key is granted or refused, is "
                    "never granted twice, and is free again once its region is closed."),
         MB_FI_RULE("ofi_mr.vectors", "fi_mr(3), fi_mr_regv; fi_domain(3), mr_iov_limit",
                    "Up to mr_iov_limit buffers register as one region."),
         MB_FI_RULE("ofi_mr.protects", "fi_mr(3), access and fi_close; fi_domain(3), RMA Overrun",
                    "An access with a wrong key, outside a region, to a closed one or without its "
                    "right, neither changes nor reveals any memory."),
         {.id = "ofi_mr.erroneous_access",
          .text = "Such an access ends with an error at its initiator.",
          .cites = "fi_domain(3), Unmatched RMA / RMA Overrun"})

#define REGIONS 40
#define LEN 64
#define ANY_ACCESS (FI_REMOTE_READ | FI_REMOTE_WRITE)

/* Write a part of the region, and read that back. */
static void expect_reaches(struct mb_fi *t, const struct mb_fi_region *region, size_t offset,
                           struct mb_buffer_list place)
{
    size_t len = mb_fi_list_len(place);
    struct mb_fi_op *op =
        MB_FI_POST(t->a, "fi_write", t->b, len, .region = region, .offset = offset);
    mb_fi_finish(op);
    mb_fi_expect_landing(t, place, op->payload);
    struct mb_fi_op *back =
        MB_FI_POST(t->a, "fi_read", t->b, len, .region = region, .offset = offset);
    mb_fi_finish(back);
    mb_fi_expect_bytes(t, back->result, op->payload);
}

MB_FI_CASE(ofi_mr, modes, .axes = {"flavor: any offsets own_keys neither"})
{
    uint64_t refused = (mb_fi_is(t, "flavor=offsets|neither") ? FI_MR_VIRT_ADDR : 0) |
                       (mb_fi_is(t, "flavor=own_keys|neither") ? FI_MR_PROV_KEY : 0);
    mb_fi_pair(t, (struct mb_fi_needs){FI_RMA, .mr_modes_refused = refused});
    mb_fi_expect_equal(t, "mode", "mr_mode bits that were not offered:",
                       (unsigned)t->info->domain_attr->mr_mode & refused, 0);
    struct mb_fi_region *window = mb_fi_window(t->b, 3 * LEN);
    expect_reaches(t, window, LEN,
                   (struct mb_buffer_list){&(struct iovec){window->start + LEN, LEN}, 1, LEN});
}

static int register_with_key(struct mb_fi *t, uint64_t key, struct mb_fi_region *region)
{
    *region = (struct mb_fi_region){.list = mb_fi_list(t, LEN, 1, 1), .key = key};
    region->start = region->list.iov->iov_base;
    if ((t->info->domain_attr->mr_mode & FI_MR_VIRT_ADDR) != 0)
        region->address = (uintptr_t)region->start;
    int error =
        fi_mr_reg(t->b->domain, region->start, LEN, ANY_ACCESS, 0, key, 0, &region->mr, t->b);
    if (error == 0)
        mb_fi_adopt(t->b, region->mr);
    return error;
}

static void try_requested_key(struct mb_fi *t, uint64_t key)
{
    struct mb_fi_region first, second;
    int error = register_with_key(t, key, &first);
    if (error == -FI_EKEYREJECTED)
        mb_fi_skip(t, "the provider rejects some requested keys");
    mb_fi_expect_result(t, "fi_mr_reg", error, 0);
    mb_fi_expect_equal(t, "key", "the key", fi_mr_key(first.mr), key);
    MB_FI_EXPECT(t, "key_reused", register_with_key(t, key, &second) != 0,
                 "a key that is in use to be refused", "a second region with it");
    expect_reaches(t, &first, 0, first.list);
    mb_fi_expect_result(t, "fi_close", mb_fi_close(t, &first.mr->fid), 0);
    mb_buffer_list_poison(first.list);
    mb_fi_expect_result(t, "fi_mr_reg", register_with_key(t, key, &second), 0);
    expect_reaches(t, &second, 0, second.list);
    mb_fi_expect_bytes(t, first.list, (struct mb_payload){0});
}

MB_FI_CASE(ofi_mr, keys, .keeps_pair = true, .axes = {"shape: many zero greatest"})
{
    bool many = mb_fi_is(t, "shape=many");
    mb_fi_pair(t, (struct mb_fi_needs){FI_RMA, .mr_modes_refused = many ? 0 : FI_MR_PROV_KEY});
    size_t bytes = t->info->domain_attr->mr_key_size;
    if (!many) {
        /* All ones in 8 bytes is FI_KEY_NOTAVAIL. */
        uint64_t greatest = bytes >= 8 ? UINT64_MAX - 1 : (UINT64_C(1) << (8 * bytes)) - 1;
        try_requested_key(t, mb_fi_is(t, "shape=zero") ? 0 : greatest);
        return;
    }
    struct mb_fi_region *regions[REGIONS];
    for (size_t i = 0; i < REGIONS; i++)
        regions[i] = mb_fi_window(t->b, LEN);
    for (size_t i = 0; i < REGIONS; i += 2)
        mb_fi_expect_result(t, "fi_close", mb_fi_close(t, &regions[i]->mr->fid), 0);
    for (size_t i = 0; i < REGIONS; i += 4)
        regions[i] = mb_fi_window(t->b, LEN);
    for (size_t i = 0; i < REGIONS; i++)
        if (i % 4 != 2)
            expect_reaches(t, regions[i], 0, regions[i]->list);
}

MB_FI_CASE(ofi_mr, vectors, .keeps_pair = true,
           .axes = {"shape: one most", "call: fi_mr_regv fi_mr_regattr"})
{
    mb_fi_pair(t, (struct mb_fi_needs){FI_RMA});
    const struct fi_domain_attr *domain = t->info->domain_attr;
    size_t pieces = mb_fi_is(t, "shape=one") ? 1 : domain->mr_iov_limit;
    struct mb_buffer_list list = mb_fi_list(t, 16 * LEN, pieces, 1);
    struct mb_fi_region region = {0};
    /* A provider may read as many fields as its own headers have. */
    struct fi_mr_attr *attr = mb_case_scratch(t->c, 2 * sizeof *attr);
    *attr = (struct fi_mr_attr){.mr_iov = list.iov,
                                .iov_count = list.count,
                                .access = ANY_ACCESS,
                                .requested_key = ++t->keys,
                                .context = t->b};
    if (mb_fi_is(t, "call=fi_mr_regv"))
        MB_FI_MUST(t, fi_mr_regv(t->b->domain, list.iov, list.count, ANY_ACCESS, 0, t->keys, 0,
                                 &region.mr, t->b));
    else
        MB_FI_MUST(t, fi_mr_regattr(t->b->domain, attr, 0, &region.mr));
    mb_fi_adopt(t->b, region.mr);
    region.key = fi_mr_key(region.mr);
    /* With virtual addresses, the manual does not say how the later buffers are named. */
    if ((domain->mr_mode & FI_MR_VIRT_ADDR) != 0) {
        region.address = (uintptr_t)list.iov->iov_base;
        list.count = 1;
    }
    expect_reaches(t, &region, 0, list);
}

static bool is_allowed(const struct mb_fi *t)
{
    return mb_fi_is(t, "access=read_only call=fi_readmsg") ||
           mb_fi_is(t, "access=write_only call=fi_writemsg|fi_atomicmsg");
}

/* The region is the middle third of memory, which holds a payload. NULL if the call refuses. */
static struct mb_fi_op *trespass(struct mb_fi *t, struct mb_buffer_list memory,
                                 struct mb_payload held)
{
    const char *call = mb_fi_value(t, "call");
    mb_fi_pair(
        t, (struct mb_fi_needs){FI_MSG | mb_fi_call(call)->cap, .tx_flags = FI_DELIVERY_COMPLETE});
    mb_fi_pass(t->a, t->b, 1);
    mb_buffer_list_fill(memory, held);
    struct iovec *middle = mb_case_scratch(t->c, sizeof *middle);
    *middle = (struct iovec){(char *)memory.iov->iov_base + LEN, LEN};
    struct mb_fi_region *region =
        mb_fi_register(t->b, (struct mb_buffer_list){middle, 1},
                       mb_fi_is(t, "access=read_only")    ? FI_REMOTE_READ
                       : mb_fi_is(t, "access=write_only") ? FI_REMOTE_WRITE
                                                          : ANY_ACCESS);
    region->key ^= mb_fi_is(t, "access=wrong_key") ? 0x4000 : 0;
    region->address += mb_fi_is(t, "access=beyond_end") ? LEN : 0;
    region->address -= mb_fi_is(t, "access=before_start") ? 8 : 0;
    if (mb_fi_is(t, "access=closed"))
        mb_fi_expect_result(t, "fi_close", mb_fi_close(t, &region->mr->fid), 0);
    struct mb_fi_op *op = mb_fi_prepare(
        t->a, (struct mb_fi_args){call, t->b, 8, .flags = FI_DELIVERY_COMPLETE, .region = region});
    ssize_t result;
    MB_FI_UNTIL(t, (result = mb_fi_try(op)) != -FI_EAGAIN, "never_accepted",
                "the provider to accept an operation");
    return result == 0 ? op : NULL;
}

/* Whatever else the failure makes the endpoints report is not judged. */
static void ignore_aftermath(struct mb_fi *t)
{
    t->a->driven = t->b->driven = MB_FI_STILL;
    mb_list_init(&t->a->events);
    mb_list_init(&t->b->events);
}

MB_FI_CASE(ofi_mr, protects, .leaves_out = is_allowed,
           .axes = {"call: fi_writemsg / fi_readmsg fi_atomicmsg fi_fetch_atomicmsg",
                    "access: read_only beyond_end / write_only before_start wrong_key closed"})
{
    struct mb_buffer_list memory = mb_fi_list(t, 3 * LEN, 1, 1);
    struct mb_payload held = mb_case_payload(t->c, 100, 3 * LEN);
    struct mb_fi_op *op = trespass(t, memory, held);
    for (int i = 0; i < 4 && op != NULL && !op->done; i++)
        mb_fi_settle(t);
    ignore_aftermath(t);
    /* An atomic write needs only the right to write, whether or not it may fetch. */
    if (!mb_fi_is(t, "access=write_only"))
        mb_fi_expect_bytes(t, memory, held);
    for (size_t at = 0; op != NULL && op->result.count > 0 && at < held.len; at += 8)
        MB_FI_EXPECT(t, "data.revealed",
                     mb_buffer_check_part(op->result.iov->iov_base, held, at, 8) != 8,
                     "none of the target's memory in the result", "8 bytes of it");
}

MB_FI_SLOW_CASE(ofi_mr, erroneous_access,
                .axes = {"call: fi_writemsg fi_readmsg fi_atomicmsg",
                         "access: wrong_key beyond_end"})
{
    struct mb_fi_op *op =
        trespass(t, mb_fi_list(t, 3 * LEN, 1, 1), mb_case_payload(t->c, 100, 3 * LEN));
    MB_FI_EXPECT(t, "no_error", op == NULL || mb_fi_await(op)->err != 0,
                 "an error for a forbidden access", "a success");
    ignore_aftermath(t);
}
