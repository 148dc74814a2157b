/* Groups and checked runs for the cases of collectives. */
#include "conformance/cases/coll/fixture.h"
#include "impl/util/random.h"

/* On another library, the host and thread engines would test this stack more than that library. */
bool mb_coll_fixture_suits_host(const struct mb_attr *attr)
{
    return attr->family == MB_FAMILY_REFERENCE;
}

bool mb_coll_fixture_suits_chain(const struct mb_attr *attr)
{
    return (attr->capabilities & MB_CAP_CHAIN) != 0;
}

bool mb_coll_fixture_suits_trigger(const struct mb_attr *attr)
{
    return attr->family == MB_FAMILY_LIBFABRIC || attr->family == MB_FAMILY_OTHER;
}

bool mb_coll_fixture_suits_native(const struct mb_attr *attr)
{
    return attr->family == MB_FAMILY_MPI || mb_coll_fixture_suits_trigger(attr);
}

void mb_coll_fixture_run_case(struct mb_case *c, enum mb_engine engine,
                              void (*body)(struct mb_coll_fixture *p))
{
    mb_status status = mb_engine_check(mb_case_ep(c), engine);
    if (status == MB_ERR_UNSUPPORTED) {
        mb_case_skip(c, "%s", mb_last_error());
        return;
    }
    if (status != MB_OK)
        mb_case_require_status(c, "engine_result", "result of asking for the engine", status,
                               MB_OK);
    struct mb_coll_fixture p = {.c = c, .engine = engine, .rank = -1};
    p.offloaded = engine == MB_ENGINE_TRIGGER || engine == MB_ENGINE_NATIVE;
    p.costly = p.offloaded && mb_case_view(c)->attr->family == MB_FAMILY_LIBFABRIC;
    body(&p);
    mb_case_barrier(c);
    mb_group_close(p.group);
}

bool mb_coll_fixture_declined(const struct mb_coll_fixture *p, mb_status status,
                              struct mb_coll_refusal *refusal)
{
    if (status != MB_ERR_UNSUPPORTED || !p->offloaded ||
        mb_case_view(p->c)->attr->family == MB_FAMILY_REFERENCE)
        return false;
    if (refusal->text[0] == '\0')
        snprintf(refusal->text, sizeof refusal->text, "%s", mb_last_error());
    return true;
}

bool mb_coll_fixture_share_refusal(const struct mb_coll_fixture *p, struct mb_coll_refusal *refusal)
{
    if (!p->offloaded)
        return false;
    struct mb_coll_refusal all[MB_COLL_MOST_RANKS];
    mb_case_allgather(p->c, refusal, sizeof *refusal, all);
    for (int rank = mb_case_ranks(p->c); rank-- > 0;) {
        if (all[rank].text[0] != '\0')
            *refusal = all[rank];
    }
    return refusal->text[0] != '\0';
}

bool mb_coll_fixture_passes_over(const struct mb_coll_fixture *p, int size)
{
    return mb_case_view(p->c)->quick && size % 3 != 2;
}

static void choose_members(struct mb_coll_fixture *p)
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

mb_group *mb_coll_fixture_open(struct mb_coll_fixture *p, const int *members, uint32_t context,
                               struct mb_coll_refusal *refusal)
{
    struct mb_group_config config = {sizeof config, members, p->size, context, p->engine};
    mb_group *group = NULL;
    mb_case_label(p->c, "opening a group");
    mb_status status = mb_group_open(mb_case_ep(p->c), &config, &group);
    if (!mb_coll_fixture_declined(p, status, refusal))
        mb_case_require_status(p->c, "group_result", "result of opening a group", status, MB_OK);
    mb_case_label(p->c, "running a collective");
    return group;
}

bool mb_coll_fixture_open_group(struct mb_coll_fixture *p, int size)
{
    if (size == p->size)
        return p->rank >= 0;
    mb_case_barrier(p->c);
    mb_group_close(p->group);
    p->group = NULL;
    p->no_group = (struct mb_coll_refusal){""};
    p->size = size;
    choose_members(p);
    if (p->rank >= 0)
        p->group = mb_coll_fixture_open(p, p->members, 0, &p->no_group);
    mb_coll_fixture_share_refusal(p, &p->no_group);
    return p->rank >= 0;
}

struct mb_coll_trial mb_coll_fixture_trial(struct mb_coll_fixture *p, enum mb_coll_kind kind,
                                           size_t bytes)
{
    struct mb_coll_trial trial = {.kind = kind, .ranks = p->size, .bytes = bytes};
    trial.root = (int)(mb_case_random(p->c) % (uint64_t)p->size);
    trial.seed = mb_case_random(p->c);
    trial.reduction = (struct mb_reduction){.op = MB_OP_SUM, .type = MB_TYPE_INT64};
    return trial;
}

bool mb_coll_fixture_offers(struct mb_coll_fixture *p, const struct mb_coll_trial *trial,
                            struct mb_coll_refusal *refusal)
{
    *refusal = p->no_group;
    if (p->offloaded && p->group != NULL) {
        struct mb_coll_buffers part;
        mb_coll_buffers_open(&part, trial, p->rank);
        if (mb_coll_check(p->group, &part.desc) == MB_ERR_UNSUPPORTED)
            snprintf(refusal->text, sizeof refusal->text, "%s", mb_last_error());
        mb_coll_buffers_close(&part);
    }
    return !mb_coll_fixture_share_refusal(p, refusal);
}

bool mb_coll_fixture_takes(struct mb_coll_fixture *p, const struct mb_coll_trial *trial)
{
    struct mb_coll_refusal refusal;
    bool taken = mb_coll_fixture_offers(p, trial, &refusal);
    if (!taken)
        mb_case_skip(p->c, "%s", refusal.text);
    return taken;
}

/* A device may run out of counters or of room for deferred work after the other members have
 * started, and they cannot be called back. That is no failure, but these ranks cannot go on. */
static void leave_if_declined(struct mb_coll_fixture *p, mb_status status)
{
    struct mb_coll_refusal refusal = {""};
    if (p->engine != MB_ENGINE_TRIGGER || !mb_coll_fixture_declined(p, status, &refusal))
        return;
    mb_case_skip(p->c, "%s", refusal.text);
    mb_case_require(p->c, false);
}

mb_status mb_coll_fixture_wait(struct mb_coll_fixture *p, mb_coll *coll)
{
    struct mb_spin spin = {.check = "collective", .what = "a collective to finish"};
    mb_status status;
    while ((status = mb_coll_test(coll)) == MB_PENDING) {
        mb_progress(mb_case_ep(p->c));
        mb_case_spin(p->c, &spin);
    }
    return status;
}

void mb_coll_fixture_judge(struct mb_coll_fixture *p, const struct mb_coll_buffers *part,
                           enum mb_coll_form form, mb_status result)
{
    static const char *const forms[] = {"blocking", "non-blocking", "persistent"};
    mb_case_step(p->c);
    leave_if_declined(p, result);
    mb_case_require_status(p->c, "collective_result", "result of the collective", result, MB_OK);
    char seen[200] = "";
    const struct mb_coll_buffers_flaw *flaw = mb_coll_buffers_check(part, seen, sizeof seen);
    char root[32] = "";
    if (mb_coll_trial_has_root(part->trial.kind))
        snprintf(root, sizeof root, " with root %d", part->trial.root);
    mb_case_expect(p->c, flaw != NULL ? flaw->check : "", flaw == NULL,
                   flaw != NULL ? flaw->expected : "", "%s, on member %d of a %s %s%s", seen,
                   part->rank, forms[form], mb_coll_kind_name(part->trial.kind), root);
}

static void require_started(struct mb_coll_fixture *p, mb_status status)
{
    leave_if_declined(p, status);
    mb_case_require_status(p->c, "start_result", "result of starting", status, MB_PENDING);
}

mb_coll *mb_coll_fixture_post(struct mb_coll_fixture *p, mb_group *group,
                              const struct mb_coll_trial *trial, struct mb_coll_buffers *part)
{
    mb_coll_buffers_open(part, trial, mb_group_rank(group));
    mb_coll_buffers_fill(part, 0);
    mb_coll *coll = NULL;
    require_started(p, mb_coll_post(group, &part->desc, &coll));
    return coll;
}

void mb_coll_fixture_finish(struct mb_coll_fixture *p, mb_coll *coll,
                            const struct mb_coll_buffers *part)
{
    mb_coll_fixture_judge(p, part, MB_FORM_POSTED, mb_coll_fixture_wait(p, coll));
}

static void play_twice(struct mb_coll_fixture *p, struct mb_coll_buffers *part)
{
    mb_coll *coll = NULL;
    mb_status status = mb_coll_create(p->group, &part->desc, &coll);
    mb_case_require_status(p->c, "create_result", "result of creating", status, MB_OK);
    for (uint64_t round = 0; round < 2; round++) {
        mb_coll_buffers_fill(part, round);
        require_started(p, mb_coll_start(coll));
        mb_coll_fixture_judge(p, part, MB_FORM_PERSISTENT, mb_coll_wait(coll));
    }
    mb_coll_free(coll);
}

void mb_coll_fixture_run(struct mb_coll_fixture *p, const struct mb_coll_trial *trial,
                         enum mb_coll_form form)
{
    struct mb_coll_buffers part;
    if (form == MB_FORM_POSTED) {
        mb_coll_fixture_finish(p, mb_coll_fixture_post(p, p->group, trial, &part), &part);
    } else if (form == MB_FORM_PERSISTENT) {
        mb_coll_buffers_open(&part, trial, p->rank);
        play_twice(p, &part);
    } else {
        mb_coll_buffers_open(&part, trial, p->rank);
        mb_coll_buffers_fill(&part, 0);
        mb_coll_fixture_judge(p, &part, form, mb_coll_run(p->group, &part.desc));
    }
    mb_coll_buffers_close(&part);
}
