/* Cases: every operation, group size, type and operator against the serial result. */
#include "conformance/cases/coll/fixture.h"

/* Lengths of a block, which between them take each algorithm. The last has several fragments. */
enum length { TINY, MEDIUM, LONG, PIPELINED, EMPTY, LENGTHS };

static size_t bytes_for(const struct mb_coll_fixture *p, enum length length, enum mb_coll_kind kind,
                        int size)
{
    bool whole = kind <= MB_COLL_ALLREDUCE || kind == MB_COLL_SCAN || kind == MB_COLL_EXSCAN;
    switch (length) {
    case TINY: return 24;
    case MEDIUM: return mb_coll_trial_reduces(kind) ? 1000 : 1001;
    case LONG: return kind == MB_COLL_ALLREDUCE ? 8200 * (size_t)size + 8 : 8200;
    case PIPELINED: return (whole ? 1100008 : 530024) - (p->costly ? 400000 : 0);
    default: return 0;
    }
}

/* By default each operation meets each group size, and each length in place and not, but it does
 * not meet every combination of them. */
static bool worth_running(const struct mb_coll_fixture *p, enum mb_coll_kind kind, int size,
                          enum length length, bool in_place)
{
    const struct mb_case_view *view = mb_case_view(p->c);
    if (in_place && (kind == MB_COLL_BCAST || length == EMPTY))
        return false;
    if (view->thorough)
        return true;
    if (length >= PIPELINED)
        return size == 2 + in_place && !view->quick;
    unsigned pick = (unsigned)size + kind + 2 * length + 3 * in_place;
    if (view->quick)
        return !mb_coll_fixture_passes_over(p, size) && pick % 6 == 0;
    return pick % (p->costly ? 6 : 2) == 0 || (size == 2 && length == MEDIUM);
}

static void play_every_form(struct mb_coll_fixture *p, struct mb_coll_trial trial,
                            enum length length)
{
    const struct mb_case_view *view = mb_case_view(p->c);
    bool sparing = !view->thorough && (length >= LONG || p->costly || view->quick);
    int plays = sparing ? 1 : MB_FORM_COUNT;
    if (!sparing && length == TINY && mb_coll_trial_has_root(trial.kind) && p->size > plays)
        plays = p->size;
    for (int play = 0; play < plays; play++, trial.seed++) {
        trial.root = (trial.root + 1) % p->size;
        mb_coll_fixture_run(p, &trial, (enum mb_coll_form)(trial.seed % MB_FORM_COUNT));
    }
}

static void try_kind(struct mb_coll_fixture *p, enum mb_coll_kind kind, int size)
{
    for (unsigned choice = 0; choice < 2 * LENGTHS; choice++) {
        enum length length = choice / 2;
        bool in_place = choice % 2 != 0;
        size_t bytes = bytes_for(p, length, kind, size);
        if (!worth_running(p, kind, size, length, in_place) ||
            !mb_case_variant(p->c, "op=%s ranks=%d size=%zu in_place=%s", mb_coll_kind_name(kind),
                             size, bytes, in_place ? "yes" : "no"))
            continue;
        bool member = mb_coll_fixture_open_group(p, size);
        struct mb_coll_trial trial = mb_coll_fixture_trial(p, kind, bytes);
        trial.in_place = in_place;
        if (mb_coll_fixture_takes(p, &trial) && member)
            play_every_form(p, trial, length);
    }
}

static void try_kinds(struct mb_coll_fixture *p, bool reducing)
{
    enum mb_coll_kind last = p->offloaded ? MB_COLL_REDUCE_SCATTER : MB_COLL_REDUCE_SCATTERV;
    for (int size = 1; size <= MB_COLL_MOST_RANKS; size++) {
        for (enum mb_coll_kind kind = MB_COLL_BCAST; kind <= last; kind++) {
            if (mb_coll_trial_reduces(kind) == reducing)
                try_kind(p, kind, size);
        }
    }
}

static void moves(struct mb_coll_fixture *p)
{
    try_kinds(p, false);
}

static void reduces(struct mb_coll_fixture *p)
{
    try_kinds(p, true);
}

/* The count is no multiple of a vector's, so that a library's vector and plain loops both run. */
static void try_operator(struct mb_coll_fixture *p, enum mb_op op, enum mb_type type,
                         enum mb_flavour flavour)
{
    static const enum mb_coll_kind kinds[] = {MB_COLL_ALLREDUCE, MB_COLL_REDUCE,
                                              MB_COLL_REDUCE_SCATTER};
    if (!mb_case_variant(p->c, "operator=%s type=%s", mb_op_name(op), mb_type_name(type)))
        return;
    bool member = mb_coll_fixture_open_group(p, 3);
    struct mb_coll_trial trial =
        mb_coll_fixture_trial(p, MB_COLL_ALLREDUCE, 131 * mb_type_size(type));
    trial.reduction = (struct mb_reduction){.op = op, .type = type};
    trial.flavour = flavour;
    if (!mb_coll_fixture_takes(p, &trial) || !member)
        return;
    mb_coll_fixture_run(p, &trial, MB_FORM_POSTED);
    /* A library may lack the other operations, and the reduces case has them anyway. */
    for (size_t i = 0; i < 2 * MB_COUNT(kinds) - 1 && !p->offloaded; i++) {
        trial.kind = kinds[(i + 1) / 2];
        trial.in_place = i % 2 == 0;
        mb_coll_fixture_run(p, &trial, MB_FORM_BLOCKING);
    }
}

static void operators(struct mb_coll_fixture *p)
{
    for (enum mb_type type = 0; mb_type_name(type) != NULL; type++) {
        enum mb_op last = type >= MB_TYPE_FLOAT ? MB_OP_MAX : MB_OP_LXOR;
        for (enum mb_op op = 0; op <= last; op++)
            try_operator(p, op, type, MB_FLAVOUR_EXACT);
    }
}

static void wraps(struct mb_coll_fixture *p)
{
    for (enum mb_type type = MB_TYPE_UINT8; type <= MB_TYPE_UINT64; type += 2) {
        try_operator(p, MB_OP_SUM, type, MB_FLAVOUR_WRAPPING);
        try_operator(p, MB_OP_PROD, type, MB_FLAVOUR_WRAPPING);
    }
}

static void try_rounding(struct mb_coll_fixture *p, enum mb_type type, size_t bytes)
{
    struct mb_coll_trial trial = mb_coll_fixture_trial(p, MB_COLL_ALLREDUCE, bytes);
    trial.reduction.type = type;
    trial.flavour = MB_FLAVOUR_ROUNDED;
    if (!mb_coll_fixture_takes(p, &trial))
        return;
    uint64_t digest = 0;
    if (p->rank >= 0) {
        struct mb_coll_buffers part;
        mb_coll_fixture_finish(p, mb_coll_fixture_post(p, p->group, &trial, &part), &part);
        digest = mb_coll_buffers_digest(&part.recv);
        mb_coll_buffers_close(&part);
    }
    uint64_t first = mb_case_greatest(p->c, p->rank == 0 ? digest : 0);
    if (p->rank > 0)
        mb_case_expect(p->c, "same_bits", digest == first, "the same bits on every member",
                       "other bits on member %d than on member 0", p->rank);
}

static void agrees(struct mb_coll_fixture *p)
{
    static const int sizes[] = {3, 5, 8};
    for (size_t i = 0; i < 2 * MB_COUNT(sizes); i++) {
        int size = sizes[i / 2];
        size_t bytes = bytes_for(p, i % 2 != 0 ? LONG : MEDIUM, MB_COLL_ALLREDUCE, size);
        enum mb_type type = i % 4 < 2 ? MB_TYPE_FLOAT : MB_TYPE_DOUBLE;
        if (mb_coll_fixture_passes_over(p, size) ||
            !mb_case_variant(p->c, "ranks=%d size=%zu type=%s", size, bytes, mb_type_name(type)))
            continue;
        mb_coll_fixture_open_group(p, size);
        try_rounding(p, type, bytes);
    }
}

static void user_operators(struct mb_coll_fixture *p)
{
    static const int sizes[] = {2, 3, 7};
    for (size_t i = 0; i < 2 * MB_COUNT(sizes); i++) {
        int size = sizes[i / 2];
        bool commutative = i % 2 != 0;
        if (!mb_case_variant(p->c, "ranks=%d commutative=%s", size, commutative ? "yes" : "no") ||
            !mb_coll_fixture_open_group(p, size))
            continue;
        for (enum mb_coll_kind kind = 0; mb_coll_kind_name(kind) != NULL; kind++) {
            for (int play = 0; mb_coll_trial_reduces(kind) && play < (size == 3 ? 3 : 2); play++) {
                struct mb_coll_trial trial = mb_coll_fixture_trial(p, kind, play < 2 ? 36 : 140004);
                trial.reduction = mb_serial_user_operator(commutative);
                trial.in_place = play < 2 ? play == 1 : trial.seed % 2 != 0;
                mb_coll_fixture_run(p, &trial, MB_FORM_BLOCKING);
            }
        }
    }
}

MB_ON_EVERY_ENGINE(moves, .rule = "coll.moves", .ranks = MB_COLL_MOST_RANKS,
                   .no_exchange_after = true)
MB_ON_EVERY_ENGINE(reduces, .rule = "coll.reduces", .ranks = MB_COLL_MOST_RANKS,
                   .no_exchange_after = true)
MB_ON_EVERY_ENGINE(operators, .rule = "coll.reduces", .ranks = 3, .no_exchange_after = true)
MB_ON_EVERY_ENGINE(wraps, .rule = "coll.wraps", .ranks = 3, .no_exchange_after = true)
MB_ON_EVERY_ENGINE(agrees, .rule = "coll.agrees", .ranks = MB_COLL_MOST_RANKS,
                   .no_exchange_after = true)
MB_ON_OWN_ENGINES(user_operators, .rule = "coll.user", .ranks = MB_COLL_MOST_RANKS,
                  .no_exchange_after = true)
