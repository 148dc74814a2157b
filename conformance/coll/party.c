/* Groups and checked runs for the cases of collectives. */
#include "conformance/coll/party.h"
#include "impl/util/random.h"

/* On another library, the host and thread engines would test this stack more than that library. */
bool mb_party_suits_host(const struct mb_attr *attr)
{
    return attr->family == MB_FAMILY_REFERENCE;
}

bool mb_party_suits_chain(const struct mb_attr *attr)
{
    return (attr->capabilities & MB_CAP_CHAIN) != 0;
}

bool mb_party_suits_trigger(const struct mb_attr *attr)
{
    return attr->family == MB_FAMILY_LIBFABRIC || attr->family == MB_FAMILY_OTHER;
}

bool mb_party_suits_native(const struct mb_attr *attr)
{
    return attr->family == MB_FAMILY_MPI || mb_party_suits_trigger(attr);
}

void mb_party_throw(struct mb_case *c, enum mb_engine engine, void (*body)(struct mb_party *p))
{
    if (mb_engine_check(mb_case_ep(c), engine) != MB_OK) {
        mb_case_skip(c, "%s", mb_last_error());
        return;
    }
    struct mb_party p = {.c = c, .engine = engine, .rank = -1};
    p.offloaded = engine == MB_ENGINE_TRIGGER || engine == MB_ENGINE_NATIVE;
    p.costly = p.offloaded && mb_case_view(c)->attr->family == MB_FAMILY_LIBFABRIC;
    body(&p);
    mb_case_barrier(c);
    mb_group_close(p.group);
}

bool mb_party_passes_over(const struct mb_party *p, int size)
{
    return mb_case_view(p->c)->quick && size % 3 != 2;
}

static void choose_members(struct mb_party *p)
{
    int ranks = mb_case_ranks(p->c);
    uint64_t state = (uint64_t)p->size;
    for (int i = 0; i < ranks; i++) {
        int other = (int)mb_random_below(&state, (uint64_t)i + 1);
        p->members[i] = p->members[other];
        p->members[other] = i;
    }
    p->rank = -1;
    for (int i = 0; i < p->size; i++) {
        if (p->members[i] == mb_case_rank(p->c))
            p->rank = i;
    }
}

bool mb_party_gather(struct mb_party *p, int size)
{
    if (size == p->size)
        return p->rank >= 0;
    mb_case_barrier(p->c);
    mb_group_close(p->group);
    p->group = NULL;
    p->size = size;
    choose_members(p);
    if (p->rank < 0)
        return false;
    struct mb_group_config config = {sizeof config, p->members, size, 0, p->engine};
    mb_case_label(p->c, "opening a group");
    mb_status status = mb_group_open(mb_case_ep(p->c), &config, &p->group);
    mb_case_require(p->c, mb_case_expect_status(p->c, "group_result", "result of opening a group",
                                                status, MB_OK));
    mb_case_label(p->c, "running a collective");
    return true;
}

struct mb_trial mb_party_trial(struct mb_party *p, enum mb_coll_kind kind, size_t bytes)
{
    struct mb_trial trial = {.kind = kind, .ranks = p->size, .bytes = bytes};
    trial.root = (int)(mb_case_random(p->c) % (uint64_t)p->size);
    trial.seed = mb_case_random(p->c);
    trial.reduction = (struct mb_reduction){.op = MB_OP_SUM, .type = MB_TYPE_INT64};
    return trial;
}

bool mb_party_takes(struct mb_party *p, const struct mb_trial *trial)
{
    if (!p->offloaded)
        return true;
    char mine[200] = "";
    char all[MB_PARTY_MOST][sizeof mine];
    if (p->rank >= 0) {
        struct mb_part part;
        mb_part_open(&part, trial, p->rank);
        if (mb_coll_check(p->group, &part.desc) == MB_ERR_UNSUPPORTED)
            snprintf(mine, sizeof mine, "%s", mb_last_error());
        mb_part_close(&part);
    }
    mb_rank_allgather(mb_case_view(p->c)->harness, mine, sizeof mine, all);
    for (int rank = 0; rank < mb_case_ranks(p->c); rank++) {
        if (all[rank][0] != '\0') {
            mb_case_skip(p->c, "%s", all[rank]);
            return false;
        }
    }
    return true;
}

mb_status mb_party_wait(struct mb_party *p, mb_coll *coll)
{
    struct mb_spin spin = {.check = "collective", .what = "a collective to finish"};
    mb_status status;
    while ((status = mb_coll_test(coll)) == MB_PENDING) {
        mb_progress(mb_case_ep(p->c));
        mb_case_spin(p->c, &spin);
    }
    return status;
}

void mb_party_judge(struct mb_party *p, const struct mb_part *part, enum mb_form form,
                    mb_status result)
{
    static const char *const forms[] = {"blocking", "non-blocking", "persistent"};
    mb_case_step(p->c);
    mb_case_require(p->c, mb_case_expect_status(p->c, "collective_result",
                                                "result of the collective", result, MB_OK));
    char seen[200] = "";
    const struct mb_part_flaw *flaw = mb_part_check(part, seen, sizeof seen);
    char root[32] = "";
    if (mb_trial_has_root(part->trial.kind))
        snprintf(root, sizeof root, " with root %d", part->trial.root);
    mb_case_expect(p->c, flaw != NULL ? flaw->check : "", flaw == NULL,
                   flaw != NULL ? flaw->expected : "", "%s, on member %d of a %s %s%s", seen,
                   part->rank, forms[form], mb_coll_kind_name(part->trial.kind), root);
}

static void require_started(struct mb_party *p, mb_status status)
{
    mb_case_require(p->c, mb_case_expect_status(p->c, "start_result", "result of starting", status,
                                                MB_PENDING));
}

mb_coll *mb_party_post(struct mb_party *p, mb_group *group, const struct mb_trial *trial,
                       struct mb_part *part)
{
    mb_part_open(part, trial, mb_group_rank(group));
    mb_part_fill(part, 0);
    mb_coll *coll = NULL;
    require_started(p, mb_coll_post(group, &part->desc, &coll));
    return coll;
}

void mb_party_finish(struct mb_party *p, mb_coll *coll, const struct mb_part *part)
{
    mb_party_judge(p, part, MB_FORM_POSTED, mb_party_wait(p, coll));
}

static void play_twice(struct mb_party *p, struct mb_part *part)
{
    mb_coll *coll = NULL;
    mb_status status = mb_coll_create(p->group, &part->desc, &coll);
    mb_case_require(
        p->c, mb_case_expect_status(p->c, "create_result", "result of creating", status, MB_OK));
    for (uint64_t round = 0; round < 2; round++) {
        mb_part_fill(part, round);
        require_started(p, mb_coll_start(coll));
        mb_party_judge(p, part, MB_FORM_PERSISTENT, mb_coll_wait(coll));
    }
    mb_coll_free(coll);
}

void mb_party_play(struct mb_party *p, const struct mb_trial *trial, enum mb_form form)
{
    struct mb_part part;
    if (form == MB_FORM_POSTED) {
        mb_party_finish(p, mb_party_post(p, p->group, trial, &part), &part);
    } else if (form == MB_FORM_PERSISTENT) {
        mb_part_open(&part, trial, p->rank);
        play_twice(p, &part);
    } else {
        mb_part_open(&part, trial, p->rank);
        mb_part_fill(&part, 0);
        mb_party_judge(p, &part, form, mb_coll_run(p->group, &part.desc));
    }
    mb_part_close(&part);
}
