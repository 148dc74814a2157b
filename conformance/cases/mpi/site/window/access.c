/* Every call that accesses a window. */
#include "conformance/cases/mpi/site/window/window.h"

/* clang-format off */
const char *const call_names[] = {
    "MPI_Put", "MPI_Get", "MPI_Accumulate", "MPI_Get_accumulate",
    "MPI_Rput", "MPI_Rget", "MPI_Raccumulate", "MPI_Rget_accumulate",
    "MPI_Put_c", "MPI_Get_c", "MPI_Accumulate_c", "MPI_Get_accumulate_c",
    "MPI_Rput_c", "MPI_Rget_c", "MPI_Raccumulate_c", "MPI_Rget_accumulate_c",
    "MPI_Fetch_and_op", "MPI_Compare_and_swap",
};
/* clang-format on */

int call_form(int kind, unsigned form)
{
    int call = kind + KINDS * (int)(form % 4);
    return mb_mpi_has(call_names[call]) ? call : call % LARGE_FORM;
}

enum sync draw_sync(int call)
{
    enum sync sync = has_request(call) ? LOCK + draw(SYNCS - LOCK) : draw(SYNCS);
    /* A fault in this rare one is a hang, which one case alone should have to sit out. */
    return sync == POST_NOCHECK ? POST : sync;
}

struct access access_plain(const struct window *w, int call, int target, size_t offset, int count,
                           MPI_Datatype type)
{
    struct buffer buffer = {NULL, count, type};
    return (struct access){.call = call,
                           .origin = buffer,
                           .result = buffer,
                           .target = target,
                           .disp = window_disp(w, target, offset),
                           .count = count,
                           .type = type,
                           .op = MPI_REPLACE};
}

/* A function that the library lacks has no prototype, so each count gets its type here. */
#define ORIGIN(T) a->origin.at, (T)a->origin.count, a->origin.type
#define RESULT(T) a->result.at, (T)a->result.count, a->result.type
#define TARGET(T) a->target, a->disp, (T)a->count, a->type
#define PUT_ARGS(T) ORIGIN(T), TARGET(T), w->win
#define GET_ARGS(T) RESULT(T), TARGET(T), w->win
#define ACCUMULATE_ARGS(T) ORIGIN(T), TARGET(T), a->op, w->win
#define GET_ACCUMULATE_ARGS(T) ORIGIN(T), RESULT(T), TARGET(T), a->op, w->win
#define FORMS(kind, plain, with_request)                                                           \
    case (kind): CALL(plain, kind##_ARGS(int)); break;                                             \
    case (kind) + REQUEST_FORM: CALL(with_request, kind##_ARGS(int), &request); break;             \
    case (kind) + LARGE_FORM: CALL(plain##_c, kind##_ARGS(MPI_Count)); break;                      \
    case (kind) + LARGE_FORM + REQUEST_FORM:                                                       \
        CALL(with_request##_c, kind##_ARGS(MPI_Count), &request);                                  \
        break

MPI_Request access_start(struct mb_case *c, const struct window *w, const struct access *a)
{
    MPI_Request request = MPI_REQUEST_NULL;
    switch (a->call) {
        FORMS(PUT, MPI_Put, MPI_Rput);
        FORMS(GET, MPI_Get, MPI_Rget);
        FORMS(ACCUMULATE, MPI_Accumulate, MPI_Raccumulate);
        FORMS(GET_ACCUMULATE, MPI_Get_accumulate, MPI_Rget_accumulate);
    case FETCH_AND_OP:
        CALL(MPI_Fetch_and_op, a->origin.at, a->result.at, a->type, a->target, a->disp, a->op,
             w->win);
        break;
    default:
        CALL(MPI_Compare_and_swap, a->origin.at, a->compare, a->result.at, a->type, a->target,
             a->disp, w->win);
    }
    return request;
}
