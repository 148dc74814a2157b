/* Puts and gets, the memory that they reach, and flushes and fences between them. */
#include "conformance/cases/ucx/message.h"
#include "conformance/cases/ucx/region.h"
#include <time.h>

#define MARGIN 67 /* poisoned bytes on either side of an access */
#define REGION_BYTES (MB_UCP_LARGE + 2 * MARGIN)

static void access_once(struct mb_ucp_pair *p, const struct mb_ucp_region *region,
                        struct mb_ucp_side side, size_t size)
{
    struct mb_case *c = p->c;
    struct mb_payload payload = mb_case_payload(c, 0, size);
    if (p->is_target)
        mb_buffer_set(region->base, MB_POISON, size + 2 * MARGIN);
    if (p->is_target && side.call == MB_UCP_GET)
        mb_buffer_fill(region->base + MARGIN, payload);
    mb_case_barrier(c);
    if (!p->is_target) {
        struct mb_ucp_args args = mb_ucp_access(region, side.call, MARGIN, NULL);
        args.flags = side.flags;
        args.data = side.call == MB_UCP_GET ? mb_ucp_data_new(p, side.type, size)
                                            : mb_ucp_data_filled(p, side.type, size, 0);
        if (side.call == MB_UCP_GET) {
            mb_ucp_finish_with(mb_ucp_start(p, args), payload);
        } else {
            mb_ucp_finish(mb_ucp_start(p, args));
            mb_ucp_flush(p);
        }
    }
    mb_case_barrier(c);
    if (!p->is_target)
        return;
    mb_case_expect_bytes(c, region->base + MARGIN, size, payload);
    mb_case_expect_untouched(c, region->base, MARGIN);
    mb_case_expect_untouched(c, region->base + MARGIN + size, MARGIN);
}

/* ucp.h allows bytes alone, until 1.22 gives puts more. */
static bool allows(const struct mb_ucp_pair *p, struct mb_ucp_side side)
{
    return side.type == MB_UCP_BYTES || side.type == MB_UCP_CONTIG ||
           (side.call == MB_UCP_PUT && p->minor >= 22 && side.type != MB_UCP_GENERIC &&
            side.type != MB_UCP_GENERIC_ELEMENTS);
}

static void vary_flags(struct mb_ucp_pair *p, const struct mb_ucp_region *region,
                       const char *memory)
{
    for (struct mb_ucp_side side = {MB_UCP_PUT}; side.call <= MB_UCP_GET; side.call++)
        for (side.type = 0; side.type < MB_UCP_TYPES; side.type++)
            for (size_t i = 0; i < MB_UCP_SIZE_COUNT && allows(p, side); i++) {
                MB_UCP_EACH_FLAGS (flags, p, side.call, side.type) {
                    side.flags = flags;
                    if (mb_ucp_variant(p, "call=%s flags=%s type=%s size=%zu memory=%s",
                                       mb_ucp_call_name(side.call), mb_ucp_flag_names(flags).text,
                                       mb_ucp_type_names[side.type], mb_ucp_sizes[i], memory))
                        access_once(p, region, side, mb_ucp_sizes[i]);
                }
            }
}

MB_UCP_BODY(rma, flags)
{
    if (mb_ucp_has_accesses(p))
        mb_ucp_with_regions(p, REGION_BYTES, vary_flags);
}

/* ---- Flushes ---- */

#define FLUSHED 16 /* accesses */

struct flushed {
    enum mb_ucp_call flush;
    unsigned flags;
    enum mb_ucp_call access;
    size_t size;
};

/* What access i leaves in the region, or in a get's buffer. An addition starts from zero. */
static struct mb_payload effect(struct mb_ucp_pair *p, const struct flushed *f, size_t i)
{
    return mb_case_payload(p->c, i, f->size);
}

static struct mb_ucp_op *start_access(struct mb_ucp_pair *p, const struct mb_ucp_region *region,
                                      enum mb_ucp_call call, size_t offset, uint64_t number,
                                      size_t size)
{
    if (call == MB_UCP_ATOMIC) {
        uint64_t operand;
        mb_buffer_fill(&operand, mb_case_payload(p->c, number, sizeof operand));
        return mb_ucp_start(p, mb_ucp_addition(p, region, offset, operand, false));
    }
    struct mb_ucp_data *data = call == MB_UCP_GET
                                   ? mb_ucp_data_new(p, MB_UCP_BYTES, size)
                                   : mb_ucp_data_filled(p, MB_UCP_BYTES, size, number);
    return mb_ucp_start(p, mb_ucp_access(region, call, offset, data));
}

static void expect_flushed_at_target(struct mb_ucp_pair *p, bool all_there)
{
    mb_case_expect(p->c, "data.flushed", all_there,
                   "every put and addition in the target's memory once the flush is complete",
                   "one missing");
}

static bool all_there(struct mb_ucp_pair *p, const struct mb_ucp_region *region,
                      const struct flushed *f)
{
    for (size_t i = 0; i < FLUSHED; i++)
        if (mb_buffer_check(region->base + i * f->size, effect(p, f, i), f->size) < f->size)
            return false;
    return true;
}

/* The target sleeps at first, so that a flush which needs it cannot have ended, or else shows. */
static void flush_at_origin(struct mb_ucp_pair *p, const struct mb_ucp_region *region,
                            const struct flushed *f)
{
    struct mb_case *c = p->c;
    struct mb_ucp_op *ops[FLUSHED];
    for (size_t i = 0; i < FLUSHED; i++)
        ops[i] = start_access(p, region, f->access, i * f->size, i, f->size);
    struct mb_ucp_op *flush = mb_ucp_start(p, (struct mb_ucp_args){f->flush, f->flags});
    mb_ucp_linger(p);
    bool early = mb_ucp_test(flush);
    for (int barriers = 0; barriers < 2; barriers++)
        mb_case_barrier_still(c);
    mb_case_greatest(c, early);
    mb_ucp_await_success(flush);
    for (size_t i = 0; i < FLUSHED && f->access == MB_UCP_GET; i++)
        mb_case_expect(c, "data.flushed",
                       mb_buffer_list_check(ops[i]->args.data->list, effect(p, f, i), f->size) ==
                           f->size,
                       "every get's data in its buffer once the flush is complete", "one missing");
    mb_case_barrier(c);
    for (size_t i = 0; i < FLUSHED; i++)
        mb_ucp_finish(ops[i]);
    mb_ucp_end(flush);
}

static void flush_at_target(struct mb_ucp_pair *p, const struct mb_ucp_region *region,
                            const struct flushed *f)
{
    mb_case_barrier_still(p->c);
    bool there_early = all_there(p, region, f);
    mb_case_barrier_still(p->c);
    if (mb_case_greatest(p->c, false))
        expect_flushed_at_target(p, there_early);
    mb_case_barrier(p->c);
    expect_flushed_at_target(p, all_there(p, region, f));
}

static void flush_once(struct mb_ucp_pair *p, const struct mb_ucp_region *region,
                       const struct flushed *f)
{
    mb_buffer_set(region->base, 0, FLUSHED * f->size);
    for (size_t i = 0; i < FLUSHED && f->access == MB_UCP_GET; i++)
        mb_buffer_fill(region->base + i * f->size, effect(p, f, i));
    mb_case_barrier_still(p->c);
    (p->is_target ? flush_at_target : flush_at_origin)(p, region, f);
}

static void vary_flushes(struct mb_ucp_pair *p, const struct mb_ucp_region *region,
                         const char *memory)
{
    static const struct flushed kinds[] = {
        {.access = MB_UCP_PUT, .size = 8},     {.access = MB_UCP_PUT, .size = 2000},
        {.access = MB_UCP_PUT, .size = 70000}, {.access = MB_UCP_GET, .size = 8},
        {.access = MB_UCP_GET, .size = 70000}, {.access = MB_UCP_ATOMIC, .size = 8}};
    for (size_t i = 0; i < 2 * MB_COUNT(kinds); i++) {
        struct flushed f = kinds[i / 2];
        f.flush = i % 2 == 0 ? MB_UCP_EP_FLUSH : MB_UCP_WORKER_FLUSH;
        MB_UCP_EACH_FLAGS (flags, p, f.flush, MB_UCP_BYTES) {
            f.flags = flags;
            if (mb_ucp_variant(p, "call=%s flags=%s op=%s size=%zu memory=%s",
                               mb_ucp_call_name(f.flush), mb_ucp_flag_names(flags).text,
                               mb_ucp_call_name(f.access), f.size, memory))
                flush_once(p, region, &f);
        }
    }
}

MB_UCP_BODY(rma, flush)
{
    if (mb_ucp_has_accesses(p))
        mb_ucp_with_regions(p, FLUSHED * 70000, vary_flushes);
}

/* ---- Fences ---- */

struct step {
    const char *name;
    enum mb_ucp_call call;
    size_t size;
};

/* Every access takes in the region's last word. Do one to a model of the region, and give what a
 * get is to see there. */
static uint64_t model_step(struct mb_ucp_pair *p, uint64_t *word, const struct step *step,
                           uint64_t number)
{
    uint64_t before = *word, own;
    mb_buffer_fill_part(&own, mb_case_payload(p->c, number, step->size), step->size - sizeof own,
                        sizeof own);
    if (step->call != MB_UCP_GET)
        *word = step->call == MB_UCP_PUT ? own : before + own;
    return before;
}

static void fence_between(struct mb_ucp_pair *p, const struct mb_ucp_region *region,
                          const struct step *const steps[2])
{
    struct mb_case *c = p->c;
    uint64_t word = mb_case_random(c), seen, due[2];
    unsigned char *last = region->base + region->len - sizeof word;
    struct mb_ucp_op *ops[2];
    mb_buffer_write(last, &word, sizeof word);
    for (size_t i = 0; i < 2; i++)
        due[i] = model_step(p, &word, steps[i], i);
    /* A target that is late finds both accesses waiting. It cannot stay away, since a fence may
     * wait for it. */
    mb_case_barrier_still(c);
    if (p->is_target)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    for (size_t i = 0; i < 2 && !p->is_target; i++) {
        ops[i] = start_access(p, region, steps[i]->call, region->len - steps[i]->size, i,
                              steps[i]->size);
        if (i == 0)
            mb_ucp_must(p, "ucp_worker_fence", mb_ucp.worker_fence(p->worker));
    }
    for (size_t i = 0; i < 2 && !p->is_target; i++) {
        mb_ucp_await_success(ops[i]);
        if (steps[i]->call == MB_UCP_GET) {
            mb_buffer_read((char *)ops[i]->args.data->buffer + steps[i]->size - sizeof seen, &seen,
                           sizeof seen);
            mb_case_expect(c, "data.fenced_get", seen == due[i],
                           "a get to see what comes before a fence, and not what comes after",
                           "another value in the get %s it", i == 0 ? "before" : "after");
        }
        mb_ucp_end(ops[i]);
    }
    if (!p->is_target)
        mb_ucp_flush(p);
    mb_case_barrier(c);
    mb_buffer_read(last, &seen, sizeof seen);
    mb_case_expect(c, "data.fenced", !p->is_target || seen == word,
                   "the effects of two accesses in the order of their fence", "another value");
}

static void vary_fences(struct mb_ucp_pair *p, const struct mb_ucp_region *region,
                        const char *memory)
{
    static const struct step steps[] = {
        {"short_put", MB_UCP_PUT, 8},      {"put", MB_UCP_PUT, 4000},
        {"long_put", MB_UCP_PUT, 1 << 20}, {"short_get", MB_UCP_GET, 8},
        {"long_get", MB_UCP_GET, 1 << 20}, {"add", MB_UCP_ATOMIC, 8}};
    for (size_t i = 0; i < MB_COUNT(steps) * MB_COUNT(steps); i++) {
        const struct step *const two[] = {&steps[i / MB_COUNT(steps)], &steps[i % MB_COUNT(steps)]};
        if (mb_ucp_variant(p, "call=ucp_worker_fence op=%s-%s memory=%s", two[0]->name,
                           two[1]->name, memory))
            fence_between(p, region, two);
    }
}

MB_UCP_BODY(rma, fence)
{
    if (mb_ucp_has_accesses(p))
        mb_ucp_with_regions(p, 1 << 20, vary_fences);
}

/* ---- Mapped memory ---- */

/* ucp_rkey_ptr() may refuse, but a pointer that it gives leads to the peer's memory. */
static void look_through_pointer(struct mb_ucp_pair *p, const struct mb_ucp_region *region,
                                 size_t size)
{
    void *view;
    if (!p->is_target && mb_ucp.rkey_ptr(region->rkey, region->remote + MARGIN, &view) == UCS_OK)
        mb_case_expect_bytes(p->c, view, size, mb_case_payload(p->c, 0, size));
}

MB_UCP_BODY(mem, mappings)
{
    static const size_t sizes[] = {1, 4096 - 2 * MARGIN, 5000, 3 << 20};
    if (!mb_ucp_has_accesses(p))
        return;
    for (enum mb_ucp_memory memory = 0; memory < MB_UCP_MEMORIES; memory++)
        for (size_t i = 0; i < MB_COUNT(sizes) - p->quick; i++) {
            if (!mb_ucp_variant(p, "call=ucp_mem_map size=%zu memory=%s", sizes[i],
                                mb_ucp_memory_names[memory]))
                continue;
            struct mb_ucp_region region = mb_ucp_region_open(p, memory, sizes[i] + 2 * MARGIN);
            access_once(p, &region, (struct mb_ucp_side){MB_UCP_PUT}, sizes[i]);
            access_once(p, &region, (struct mb_ucp_side){MB_UCP_GET}, sizes[i]);
            look_through_pointer(p, &region, sizes[i]);
            mb_ucp_region_close(p, &region);
        }
}
