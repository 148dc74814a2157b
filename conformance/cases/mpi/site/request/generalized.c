/* Generalized requests, and the calls that fill in a status. */
#include "conformance/cases/mpi/site/request/calls.h"

enum { SOURCE = 1, TAG = 77, ELEMENTS = 5 };

struct state {
    int queries, frees, cancels;
    bool queried_after_free, cancelled, complete_at_cancel;
};

static int query(void *arg, MPI_Status *status)
{
    struct state *state = arg;
    state->queries++;
    state->queried_after_free |= state->frees > 0;
    status->MPI_SOURCE = SOURCE;
    status->MPI_TAG = TAG;
    MPI_Status_set_cancelled(status, state->cancelled);
    return MPI_Status_set_elements(status, MPI_INT, ELEMENTS);
}

static int release(void *arg)
{
    ((struct state *)arg)->frees++;
    return MPI_SUCCESS;
}

static int cancel(void *arg, int complete)
{
    struct state *state = arg;
    state->cancels++;
    state->complete_at_cancel = complete;
    state->cancelled = !complete;
    return MPI_SUCCESS;
}

enum shape { PLAIN, NO_STATUS, CANCEL_FIRST, CANCEL_LAST, SHAPES };

static void complete_generalized(struct mb_case *c, const struct completion *how, enum shape shape)
{
    struct state *state = mb_case_scratch(c, sizeof *state);
    struct outcome out = outcome_for(c, 1);
    MPI_Request request;
    if (shape == NO_STATUS)
        out.statuses = NULL;
    CALL(MPI_Grequest_start, query, release, cancel, state, &request);
    if (how->style != WAITS) {
        complete_once(c, how, 1, &request, &out);
        mb_case_require(c, mb_case_expect_equal(c, "early", "completed requests", out.count, 0));
    }
    if (shape == CANCEL_FIRST)
        CALL(MPI_Cancel, &request);
    mb_case_expect_equal(c, "early", "callbacks", state->queries + state->frees, 0);
    CALL(MPI_Grequest_complete, request);
    if (shape == CANCEL_LAST)
        CALL(MPI_Cancel, &request);
    mb_case_expect_equal(c, "cancel_fn", "calls", state->cancels, shape >= CANCEL_FIRST);
    mb_case_expect_equal(c, "cancel_fn", "complete", state->complete_at_cancel,
                         shape == CANCEL_LAST);
    complete_some(c, how, 1, &request, &out);
    mb_mpi_check(c, how->name, out.code);
    mb_case_expect(c, "query_fn", state->queries > 0, "a call of query_fn", "none");
    mb_case_expect_equal(c, "free_fn", "calls", state->frees, how->style != PEEKS);
    expect_handle(c, request, how->style == PEEKS);
    if (out.statuses != NULL)
        expect_cancelled(c, out.statuses, shape == CANCEL_FIRST);
    if (out.statuses != NULL && shape != CANCEL_FIRST)
        expect_status(c, out.statuses, SOURCE, TAG,
                      &(struct data){.type = MPI_INT, .content = {MB_BASIC_INT, ELEMENTS, 1}});
    mb_mpi_wait(c, &request, MPI_STATUS_IGNORE);
    mb_case_expect_equal(c, "free_fn", "calls", state->frees, 1);
    mb_case_expect(c, "query_fn", !state->queried_after_free, "query_fn before free_fn", "after");
}

/* free_fn runs in whichever of the two calls comes last. */
static void free_generalized(struct mb_case *c, bool completes_first)
{
    struct state *state = mb_case_scratch(c, sizeof *state);
    MPI_Request request;
    CALL(MPI_Grequest_start, query, release, cancel, state, &request);
    MPI_Request copy = request;
    completes_first ? CALL(MPI_Grequest_complete, copy) : free_request(c, &request);
    mb_case_expect_equal(c, "free_fn.early", "calls of free_fn", state->frees, 0);
    completes_first ? free_request(c, &request) : CALL(MPI_Grequest_complete, copy);
    mb_case_expect_equal(c, "free_fn", "calls", state->frees, 1);
}

MB_MPI_BODY(generalized)
{
    static const char *const shapes[] = {"plain", "no_status", "cancel_first", "cancel_last"};
    for (int i = 0; i < SHAPES * COMPLETION_CALLS; i++) {
        const struct completion *how = &completions[i / SHAPES];
        if (mb_mpi_variant(c, "MPI_Grequest_start", "sync=%s shape=%s", how->name,
                           shapes[i % SHAPES]) &&
            mb_mpi_needs(c, how->name))
            complete_generalized(c, how, i % SHAPES);
    }
    for (int i = 0; i < 2; i++)
        if (mb_mpi_variant(c, "MPI_Grequest_start", "sync=MPI_Request_free shape=%s",
                           i ? "free_last" : "free_first"))
            free_generalized(c, i);
}

/* The type is MPI_INT, or so many of them in a vector. */
static void set_elements(struct mb_case *c, int call, int per_item, MPI_Count elements)
{
    MPI_Status status = unset_status();
    MPI_Datatype type = MPI_INT;
    MPI_Count wide = -1, items = elements % per_item == 0 ? elements / per_item : MPI_UNDEFINED;
    int narrow = -1, flag = (int)(mb_case_random(c) % 2);
    if (per_item > 1) {
        CALL(MPI_Type_vector, per_item, 1, 2, MPI_INT, &type);
        CALL(MPI_Type_commit, &type);
    }
    CALL(MPI_Status_set_cancelled, &status, flag);
    if (call == 1)
        CALL(MPI_Status_set_elements_x, &status, type, elements);
    else
        EITHER(call == 2, MPI_Status_set_elements, &status, type, elements);
    expect_cancelled(c, &status, flag);
    CALL(MPI_Status_set_cancelled, &status, !flag);
    expect_cancelled(c, &status, !flag);
    CALL(MPI_Get_elements_x, &status, type, &wide);
    mb_case_expect_equal(c, "elements", "elements", wide, elements);
    CALL(MPI_Get_count, &status, type, &narrow);
    mb_case_expect_equal(c, "count", "count", narrow, items > INT32_MAX ? MPI_UNDEFINED : items);
    if (call == 2) {
        CALL(MPI_Get_count_c, &status, type, &wide);
        mb_case_expect_equal(c, "count", "count", wide, items);
    }
    if (per_item > 1)
        CALL(MPI_Type_free, &type);
}

static void use_accessors(struct mb_case *c)
{
    MPI_Status status = unset_status();
    int source = -1, tag = -1, error = -1;
    CALL(MPI_Status_set_source, &status, SOURCE);
    CALL(MPI_Status_set_tag, &status, TAG);
    CALL(MPI_Status_set_error, &status, MPI_ERR_TRUNCATE);
    mb_case_expect_equal(c, "set", "source", status.MPI_SOURCE++, SOURCE);
    mb_case_expect_equal(c, "set", "tag", status.MPI_TAG++, TAG);
    mb_case_expect_equal(c, "set", "error", status.MPI_ERROR, MPI_ERR_TRUNCATE);
    status.MPI_ERROR = MPI_ERR_PENDING;
    CALL(MPI_Status_get_source, &status, &source);
    CALL(MPI_Status_get_tag, &status, &tag);
    CALL(MPI_Status_get_error, &status, &error);
    mb_case_expect_equal(c, "get", "source", source, SOURCE + 1);
    mb_case_expect_equal(c, "get", "tag", tag, TAG + 1);
    mb_case_expect_equal(c, "get", "error", error, MPI_ERR_PENDING);
}

MB_MPI_BODY(status)
{
    static const char *const names[] = {"MPI_Status_set_elements", "MPI_Status_set_elements_x",
                                        "MPI_Status_set_elements_c"};
    static const MPI_Count counts[] = {0, 1, 6, 7, INT32_MAX - 1, 3LL << 31, (3LL << 34) + 1};
    for (int call = 0; call < 3; call++)
        for (int per_item = 1; per_item <= 3; per_item += 2)
            for (size_t i = 0; i < COUNT(counts) && (call > 0 || counts[i] <= INT32_MAX); i++)
                if (mb_mpi_variant(c, names[call], "type=%s count=%lld",
                                   per_item > 1 ? "vector" : "MPI_INT", (long long)counts[i]))
                    set_elements(c, call, per_item, counts[i]);
    if (mb_mpi_variant(c, "MPI_Status_set_source", "shape=accessors"))
        use_accessors(c);
}
