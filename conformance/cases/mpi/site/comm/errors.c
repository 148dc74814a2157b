/* Error handlers, classes and codes. */
#include "conformance/cases/mpi/site/comm/comm.h"
#include <string.h>

#define ADDED 6

static struct {
    int calls[2]; /* of each handler */
    MPI_Comm comm;
    int code;
} told;

#define HANDLER(name, number)                                                                      \
    static void name(MPI_Comm *comm, int *code, ...)                                               \
    {                                                                                              \
        told.calls[number]++;                                                                      \
        told.comm = *comm;                                                                         \
        told.code = *code;                                                                         \
    }
HANDLER(first_handler, 0)
HANDLER(second_handler, 1)

enum { NO_HANDLER = 2 };

/* The handle is freed at once, and the communicator keeps the handler. */
static void attach(struct mb_case *c, MPI_Comm comm, int number)
{
    MPI_Errhandler handler;
    CALL(MPI_Comm_create_errhandler, number == 0 ? first_handler : second_handler, &handler);
    CALL(MPI_Comm_set_errhandler, comm, handler);
    CALL(MPI_Errhandler_free, &handler);
    mb_case_expect(c, "freed", handler == MPI_ERRHANDLER_NULL, "MPI_ERRHANDLER_NULL",
                   "another handle");
    memset(&told, 0, sizeof told);
}

static void expect_told(struct mb_case *c, MPI_Comm comm, int number, int code)
{
    const int due[2] = {number == 0, number == 1};
    if (mb_mpi_expect_ints(c, "handler_calls", "calls of two handlers:", told.calls, due, 2) &&
        number != NO_HANDLER) {
        mb_case_expect(c, "handler_comm", told.comm == comm, "the call's communicator", "another");
        mb_mpi_expect_int(c, "handler_code", "code", told.code, code);
    }
    memset(&told, 0, sizeof told);
}

static void expect_handler(struct mb_case *c, MPI_Comm comm, int number)
{
    int code = mb_case_random(c) % 2 == 0 ? MPI_ERR_OTHER : MPI_ERR_TOPOLOGY;
    CALL(MPI_Comm_call_errhandler, comm, code);
    expect_told(c, comm, number, code);
}

static void check_inherited(struct mb_case *c, MPI_Comm parent, MPI_Comm made)
{
    MPI_Errhandler handler;
    CALL(MPI_Comm_get_errhandler, made, &handler);
    if (mb_case_expect(c, "inherited", handler != MPI_ERRORS_ARE_FATAL, "the parent's handler",
                       "MPI_ERRORS_ARE_FATAL"))
        expect_handler(c, made, 0);
    CALL(MPI_Errhandler_free, &handler);
    attach(c, made, 1);
    expect_handler(c, parent, 0);
    mb_mpi_comm_free(c, &parent);
    expect_handler(c, made, 1);
    mb_mpi_comm_free(c, &made);
}

/* As a library does that has a handler of its own for a while. */
static void check_restored(struct mb_case *c)
{
    const MPI_Errhandler predefined[] = {MPI_ERRORS_ARE_FATAL,
#ifdef MPI_ERRORS_ABORT
                                         MPI_ERRORS_ABORT,
#endif
                                         MPI_ERRORS_RETURN};
    MPI_Comm comm = comm_parent(c, PARENT_SHUFFLED, 2).comm;
    MPI_Errhandler saved, seen;
    attach(c, comm, 0);
    CALL(MPI_Comm_get_errhandler, comm, &saved);
    attach(c, comm, 1);
    expect_handler(c, comm, 1);
    for (size_t i = 0; i < COUNT(predefined); i++) {
        CALL(MPI_Comm_set_errhandler, comm, predefined[i]);
        CALL(MPI_Comm_get_errhandler, comm, &seen);
        mb_case_expect(c, "handler", seen == predefined[i], "the handler that was set", "another");
        CALL(MPI_Errhandler_free, &seen);
    }
    expect_handler(c, comm, NO_HANDLER);
    CALL(MPI_Comm_set_errhandler, comm, saved);
    CALL(MPI_Errhandler_free, &saved);
    expect_handler(c, comm, 0);
    mb_mpi_comm_free(c, &comm);
}

enum { SPLIT_TYPE = MAKERS, CART, INTER, MERGE, WAYS };

static void try_inherited(struct mb_case *c, int way)
{
    static const char *const others[WAYS - MAKERS] = {
        "MPI_Comm_split_type", "MPI_Cart_create", "MPI_Intercomm_create", "MPI_Intercomm_merge"};
    enum parent from = way == MERGE   ? PARENT_INTER_ONE
                       : way == INTER ? PARENT_SELF
                                      : PARENT_SHUFFLED;
    if (!mb_mpi_variant(c, way < MAKERS ? comm_maker_name(way) : others[way - MAKERS], "comm=%s",
                        comm_parent_name(from)))
        return;
    MPI_Comm parent = comm_parent(c, from, 2).comm, made;
    int me = mb_case_rank(c);
    if (parent == MPI_COMM_SELF)
        CALL(MPI_Comm_dup, MPI_COMM_SELF, &parent);
    attach(c, parent, 0);
    switch (way) {
    case SPLIT_TYPE:
        CALL(MPI_Comm_split_type, parent, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &made);
        break;
    case CART: CALL(MPI_Cart_create, parent, 1, (int[]){2}, (int[]){0}, 0, &made); break;
    case INTER: CALL(MPI_Intercomm_create, parent, 0, mb_mpi_world(), 1 - me, 0, &made); break;
    case MERGE: CALL(MPI_Intercomm_merge, parent, me, &made); break;
    default: comm_make(c, way, parent, &made, NULL);
    }
    check_inherited(c, parent, made);
}

MB_MPI_BODY(error_handlers)
{
    if (mb_mpi_variant(c, "MPI_Comm_get_errhandler", "comm=shuffled"))
        check_restored(c);
    for (int way = 0; way < DUPS; way++)
        try_inherited(c, way);
    try_inherited(c, MERGE);
}

/* For these the standard has only its advice to users. */
MB_MPI_BODY(inherited_handlers)
{
    for (int way = DUPS; way < MERGE; way++)
        try_inherited(c, way);
}

static void expect_code(struct mb_case *c, int code, int class, const char *due)
{
    char *text = mb_case_buffer(c, MPI_MAX_ERROR_STRING);
    int seen = UNSET, len = UNSET;
    CALL(MPI_Error_class, code, &seen);
    mb_mpi_expect_int(c, code == class ? "class_of_class" : "class", "class", seen, class);
    CALL(MPI_Error_string, code, text, &len);
    comm_expect_text(c, "string", text, MPI_MAX_ERROR_STRING, len, due);
}

static void check_predefined(struct mb_case *c)
{
    /* clang-format off */
    static const int classes[] = {
        MPI_SUCCESS, MPI_ERR_BUFFER, MPI_ERR_COUNT, MPI_ERR_TYPE, MPI_ERR_TAG, MPI_ERR_COMM,
        MPI_ERR_RANK, MPI_ERR_REQUEST, MPI_ERR_ROOT, MPI_ERR_GROUP, MPI_ERR_OP, MPI_ERR_TOPOLOGY,
        MPI_ERR_DIMS, MPI_ERR_ARG, MPI_ERR_UNKNOWN, MPI_ERR_TRUNCATE, MPI_ERR_OTHER, MPI_ERR_INTERN,
        MPI_ERR_IN_STATUS, MPI_ERR_PENDING, MPI_ERR_KEYVAL, MPI_ERR_NO_MEM, MPI_ERR_BASE,
        MPI_ERR_INFO_KEY, MPI_ERR_INFO_VALUE, MPI_ERR_INFO_NOKEY, MPI_ERR_INFO, MPI_ERR_WIN,
        MPI_ERR_SIZE, MPI_ERR_DISP, MPI_ERR_LOCKTYPE, MPI_ERR_ASSERT, MPI_ERR_RMA_CONFLICT,
        MPI_ERR_RMA_SYNC, MPI_ERR_RMA_RANGE, MPI_ERR_RMA_ATTACH, MPI_ERR_RMA_SHARED,
        MPI_ERR_RMA_FLAVOR, MPI_ERR_UNSUPPORTED_OPERATION};
    /* clang-format on */
    for (size_t i = 0; i < COUNT(classes); i++) {
        expect_code(c, classes[i], classes[i], NULL);
        mb_case_expect(c, "range", (classes[i] > 0) == (i > 0) && classes[i] <= MPI_ERR_LASTCODE,
                       "a class from 1 to MPI_ERR_LASTCODE", "%d", classes[i]);
    }
}

static int last_used(struct mb_case *c)
{
    int *last = NULL, found = 0;
    CALL(MPI_Comm_get_attr, MPI_COMM_WORLD, MPI_LASTUSEDCODE, &last, &found);
    return found ? *last : UNSET;
}

/* Every third is a class, and the two after it are its codes. */
static void add_codes(struct mb_case *c, int added[ADDED])
{
    for (int i = 0; i < ADDED; i++) {
        if (i % 3 == 0)
            CALL(MPI_Add_error_class, &added[i]);
        else
            CALL(MPI_Add_error_code, added[i - i % 3], &added[i]);
        for (int j = 0; j < i; j++)
            mb_case_expect(c, "distinct", added[j] != added[i], "a new number", "%d again",
                           added[i]);
        int last = last_used(c);
        mb_case_expect(c, "last_used", last >= MPI_ERR_LASTCODE && last >= added[i - i % 3],
                       "MPI_LASTUSEDCODE to cover every class", "%d", last);
    }
}

static void name_codes(struct mb_case *c, const int added[ADDED], int len)
{
    char texts[ADDED][MPI_MAX_ERROR_STRING] = {""};
    for (int i = 0; i < ADDED; i++) {
        memset(texts[i], 'a' + i, len);
        CALL(MPI_Add_error_string, added[i], texts[i]);
    }
    for (int i = 0; i < ADDED; i++)
        expect_code(c, added[i], added[i - i % 3], texts[i]);
}

/* The first class stays, and must not be harmed. */
static void check_removal(struct mb_case *c)
{
    int added[ADDED];
    add_codes(c, added);
    name_codes(c, added, 1);
    for (int i = ADDED - 1; i >= 3; i--) {
        CALL(MPI_Remove_error_string, added[i]);
        expect_code(c, added[i], added[3], "");
        if (i > 3)
            CALL(MPI_Remove_error_code, added[i]);
        else
            CALL(MPI_Remove_error_class, added[i]);
    }
    expect_code(c, added[1], added[0], "b");
    add_codes(c, added);
    name_codes(c, added, 2);
}

MB_MPI_BODY(error_codes)
{
    int added[ADDED];
    if (mb_mpi_variant(c, "MPI_Error_class", "shape=predefined"))
        check_predefined(c);
    if (mb_mpi_variant(c, "MPI_Add_error_string", "shape=replaced")) {
        add_codes(c, added);
        name_codes(c, added, MPI_MAX_ERROR_STRING - 1);
        name_codes(c, added, 5);
    }
    if (mb_mpi_variant(c, "MPI_Add_error_class", "shape=no_string")) {
        add_codes(c, added);
        for (int i = 0; i < ADDED; i++)
            expect_code(c, added[i], added[i - i % 3], "");
    }
    if (mb_mpi_variant(c, "MPI_Add_error_code", "shape=predefined")) {
        CALL(MPI_Add_error_code, MPI_ERR_ARG, &added[0]);
        CALL(MPI_Add_error_string, added[0], "our own");
        expect_code(c, added[0], MPI_ERR_ARG, "our own");
    }
    if (mb_mpi_variant(c, "MPI_Remove_error_class", "count=%d", ADDED))
        check_removal(c);
}

static int misuse(struct mb_case *c, int class, MPI_Comm comm)
{
    int value = 0;
    MPI_Request request;
    switch (class) {
    case MPI_ERR_RANK: return TRY(MPI_Isend, &value, 1, MPI_INT, 2, 0, comm, &request);
    case MPI_ERR_TAG: return TRY(MPI_Isend, &value, 1, MPI_INT, 0, -9, comm, &request);
    case MPI_ERR_COUNT: return TRY(MPI_Irecv, &value, -1, MPI_INT, 0, 0, comm, &request);
    case MPI_ERR_TYPE: return TRY(MPI_Irecv, &value, 1, MPI_DATATYPE_NULL, 0, 0, comm, &request);
    case MPI_ERR_ROOT: return TRY(MPI_Bcast, &value, 1, MPI_INT, 2, comm);
    case MPI_ERR_OP: return TRY(MPI_Allreduce, MPI_IN_PLACE, &value, 1, MPI_INT, MPI_OP_NULL, comm);
    default: return TRY(MPI_Cartdim_get, comm, &value);
    }
}

MB_MPI_BODY(bad_arguments)
{
    static const struct {
        const char *call, *argument;
        int class;
    } misuses[] = {
        {"MPI_Isend", "rank", MPI_ERR_RANK},
        {"MPI_Isend", "tag", MPI_ERR_TAG},
        {"MPI_Irecv", "count", MPI_ERR_COUNT},
        {"MPI_Irecv", "type", MPI_ERR_TYPE},
        {"MPI_Bcast", "root", MPI_ERR_ROOT},
        {"MPI_Allreduce", "op", MPI_ERR_OP},
        {"MPI_Cartdim_get", "topology", MPI_ERR_TOPOLOGY},
    };
    for (size_t i = 0; i < COUNT(misuses); i++) {
        if (!mb_mpi_variant(c, misuses[i].call, "refused=%s", misuses[i].argument))
            continue;
        struct known known = comm_parent(c, PARENT_SHUFFLED, 2);
        attach(c, known.comm, 0);
        int code = misuse(c, misuses[i].class, known.comm), class = UNSET;
        int raised = told.calls[0] > 0 ? told.code : code;
        CALL(MPI_Error_class, raised, &class);
        mb_mpi_expect_int(c, "class", "class", class, misuses[i].class);
        mb_mpi_expect_int(c, "returned_code", "the call to return", code, raised);
        expect_told(c, known.comm, 0, raised);
        comm_finish(c, &known);
    }
}
