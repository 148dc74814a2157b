/* Shapes of traffic that many cases share. */
#ifndef MB_CONFORMANCE_RANK_SCENE_H
#define MB_CONFORMANCE_RANK_SCENE_H

#include "conformance/rank/messages.h"
#include "impl/util/clock.h"

#define MB_KIB ((size_t)1 << 10)
#define MB_MIB ((size_t)1 << 20)

#define MB_VARY_USUAL (MB_VARY_SIZE | MB_VARY_ARRIVAL | MB_VARY_WILDCARD)
#define MB_CAP_WILDCARDS (MB_CAP_ANY_SOURCE | MB_CAP_ANY_TAG)

static inline bool mb_case_sends(const struct mb_case *c)
{
    return mb_case_rank(c) != MB_RECEIVER;
}

/* The first count, or with --quick the second. */
static inline size_t mb_case_amount(const struct mb_case *c, size_t full, size_t quick)
{
    return mb_case_view(c)->quick ? quick : full;
}

/* len, or the longest message that the target takes. */
static inline size_t mb_case_fit(const struct mb_case *c, size_t len)
{
    return mb_min(len, mb_case_view(c)->attr->max_message);
}

static inline bool mb_case_is_of(const struct mb_case *c, unsigned families)
{
    return (families & 1U << mb_case_view(c)->attr->family) != 0;
}

/* ---- Single messages between MB_SENDER and MB_RECEIVER, by the numbers of tag and payload ---- */

static inline struct mb_case_op *mb_give(struct mb_case *c, uint64_t tag, uint64_t payload,
                                         size_t len)
{
    return mb_case_isend(c, mb_case_key(c, MB_RECEIVER, tag), mb_case_payload(c, payload, len));
}

static inline struct mb_sent mb_given(const struct mb_case *c, uint64_t tag, uint64_t payload,
                                      size_t len)
{
    return mb_case_sent(c, MB_SENDER, tag, payload, len);
}

/* The receiver's key for that tag: exact, or opened as the variant says. */
static inline struct mb_key mb_exact(const struct mb_case *c, uint64_t tag)
{
    return mb_case_key(c, MB_SENDER, tag);
}

static inline struct mb_key mb_varied(const struct mb_case *c, uint64_t tag)
{
    return mb_case_opened(c, mb_exact(c, tag));
}

/* Receive a message into a buffer of its own length, and check it. */
static inline void mb_take(struct mb_case *c, struct mb_key from, struct mb_sent sent)
{
    mb_expect_message(c, mb_case_irecv(c, from, sent.payload.len), sent);
}

/* The number-th context after the variant's own. */
static inline uint32_t mb_other_context(const struct mb_case *c, uint32_t number)
{
    return (mb_case_context(c) + (uint64_t)number) % (mb_case_view(c)->attr->max_context + 1ULL);
}

/* Send from, or receive into, the case's own memory, as this rank's part is, and wait. */
struct mb_case_op *mb_move(struct mb_case *c, uint64_t tag, void *buf, size_t len);

/* The same with the tag and payload of this number: it fills or poisons buf, and checks it. */
void mb_move_payload(struct mb_case *c, uint64_t number, void *buf, size_t len);

/* New zeroed pages, which take no memory until they are written. The case unmaps them. */
void *mb_case_map(struct mb_case *c, size_t len);

/* On the receiver, in the variant's order of arrival: every other rank sends one message with the
 * first tag and its own number as payload. Take them with receives of this key. */
void mb_expect_one_from_each(struct mb_case *c, struct mb_key from, size_t len);

/* Both ranks call this: a small message goes to the sender, and one comes back. */
void mb_round_trip(struct mb_case *c, uint64_t number);

/* Whether the target has that many contexts. If not, the variant is a skip. */
bool mb_case_has_contexts(struct mb_case *c, uint32_t count);

/* Wait for an operation for at most ns, and say whether it is done. */
bool mb_case_op_wait_for(struct mb_case *c, struct mb_case_op *op, uint64_t ns);

/* Put the numbers from 0 to count - 1 in a seeded order. The memory is the variant's. */
size_t *mb_case_shuffle(struct mb_case *c, size_t count);

/* ---- Scenes: a few sends and receives, and which receive must get which message ---- */

enum mb_wildcard { MB_EXACT, MB_OPEN_SOURCE, MB_OPEN_TAG, MB_OPEN_BOTH, MB_AS_VARIED };

/* key, opened as far as both the form and the target's capabilities allow. */
struct mb_key mb_key_in_form(const struct mb_case *c, struct mb_key key, enum mb_wildcard form);

#define MB_SCENE_MAX 8

/* Tags and contexts are numbers, as for mb_case_tag() and mb_other_context(). */
struct mb_scene {
    size_t count;
    struct {
        uint64_t tag;
        size_t len;
        uint32_t context;
        bool synchronous;
    } sends[MB_SCENE_MAX];
    /* In the order of posting. Each has the key of the message that it gets, in some form. */
    struct {
        size_t gets;
        enum mb_wildcard form;
    } recvs[MB_SCENE_MAX];
};

/* Play it between MB_SENDER and MB_RECEIVER, in the variant's order of arrival. */
void mb_scene_play(struct mb_case *c, const struct mb_scene *scene);

#endif
