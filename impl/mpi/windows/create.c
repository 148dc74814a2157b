/* Making and freeing windows, and finding shared memory in them. */
#include "impl/mpi/windows/window.h"
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

struct mb_mpi_table mb_mpi_windows = MB_MPI_TABLE_WITH_EXTRAS(MB_MPI_WINDOWS, struct mb_mpi_window);

/* What each rank tells the others. */
struct card {
    struct mb_window_key words;
    struct mb_window_key data;
    MPI_Aint size;
    MPI_Aint unit;
};

struct order {
    int flavor;
    void *base;
    MPI_Aint size;
    MPI_Aint unit;
    MPI_Info info;
};

static void destroy(struct mb_mpi_window *win)
{
    for (int rank = 0; win->targets != NULL && rank < win->comm->size; rank++) {
        struct mb_mpi_target *target = &win->targets[rank];
        mb_mpi_regions_forget(target);
        mb_remote_close(mb_mpi.ep, target->words);
        if (rank == 0 || win->flavor != MPI_WIN_FLAVOR_SHARED)
            mb_remote_close(mb_mpi.ep, target->data);
        mb_counter_close(target->finished);
    }
    mb_window_close(mb_mpi.ep, win->words);
    mb_window_close(mb_mpi.ep, win->data);
    free(win->targets);
    mb_mpi_window_detach_all(win);
    PMPI_Comm_free(&(MPI_Comm){mb_mpi_comm_handle(win->comm)});
    mb_mpi_object_delete(&mb_mpi_windows, &win->object);
}

/* Fail on every rank if a step has failed on one. */
static int agree(const struct mb_mpi_window *win, int mine)
{
    int worst = mine;
    MB_TRY(
        PMPI_Allreduce(MPI_IN_PLACE, &worst, 1, MPI_INT, MPI_MAX, mb_mpi_comm_handle(win->comm)));
    MB_TRY(mine);
    return MB_REQUIRE(worst == MPI_SUCCESS, worst, "another rank could not make the window");
}

static bool allows_gaps(MPI_Info info)
{
    const char *value = mb_mpi_info_value(info, "alloc_shared_noncontig");
    return value != NULL && strcmp(value, "true") == 0;
}

static size_t room_for(const struct mb_mpi_window *win, size_t size)
{
    return win->spaced ? mb_round_up(size, win->alignment) : size;
}

/* The first rank allocates for all. */
static int allocate_shared(struct mb_mpi_window *win, struct mb_window_key *key)
{
    const struct mb_mpi_comm *comm = win->comm;
    uint64_t strictest[] = {win->alignment, !win->spaced};
    MB_TRY(PMPI_Allreduce(MPI_IN_PLACE, strictest, 2, MPI_UINT64_T, MPI_MAX,
                          mb_mpi_comm_handle(comm)));
    win->alignment = strictest[0];
    win->spaced = !strictest[1];
    /* Capped, so that the sum cannot wrap. No machine has this much to map. */
    uint64_t total = mb_min(room_for(win, (size_t)win->size), UINT64_MAX / MB_MAX_RANKS);
    MB_TRY(
        PMPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_UINT64_T, MPI_SUM, mb_mpi_comm_handle(comm)));
    MB_TRY(MB_REQUIRE(win->flags & MB_WINDOW_THIS_HOST, MPI_ERR_RMA_SHARED,
                      "the ranks are on more than one host"));
    return mb_mpi_class_of(comm->rank == 0
                               ? mb_window_allocate(mb_mpi.ep, total, win->alignment, win->flags,
                                                    &win->base, key, &win->data)
                               : MB_OK);
}

static int open_memory(struct mb_mpi_window *win, struct card *card)
{
    mb_ep *ep = mb_mpi.ep;
    /* A dynamic window is the whole address space. */
    card->size = win->flavor == MPI_WIN_FLAVOR_DYNAMIC ? PTRDIFF_MAX : win->size;
    card->unit = win->unit;
    size_t size = (size_t)card->size;
    /* The words come first, so that they are the last to miss a share of registered memory. */
    void *words = NULL;
    mb_status status =
        mb_window_allocate(ep, MB_MPI_WORDS_END, 0, win->flags, &words, &card->words, &win->words);
    if (win->flavor == MPI_WIN_FLAVOR_SHARED)
        MB_TRY(allocate_shared(win, &card->data));
    else if (status == MB_OK && win->flavor == MPI_WIN_FLAVOR_ALLOCATE)
        status = mb_window_allocate(ep, size, win->alignment, win->flags, &win->base, &card->data,
                                    &win->data);
    else if (status == MB_OK)
        status = mb_window_open_direct(ep, win->base, size, win->flags, &card->data, &win->data);
    win->listed = (void *)((uintptr_t)words + MB_MPI_LIST);
    return mb_mpi_class_of(status);
}

static bool on_one_host(const struct mb_mpi_comm *comm)
{
    for (int rank = 1; rank < comm->size; rank++) {
        if (mb_ep_host(mb_mpi.ep, comm->members[rank]) != mb_ep_host(mb_mpi.ep, comm->members[0]))
            return false;
    }
    return true;
}

static int map(const struct mb_mpi_window *win, const struct mb_mpi_target *target, void **base)
{
    MB_TRY(mb_mpi_class_of(mb_remote_map(mb_mpi.ep, target->data, base)));
    *base = win->spaced && target->size == 0 ? NULL : (char *)*base + target->start;
    return MPI_SUCCESS;
}

static int open_target(struct mb_mpi_window *win, int rank, const struct card *card)
{
    struct mb_mpi_target *target = &win->targets[rank];
    int owner = win->comm->members[rank];
    bool shared = win->flavor == MPI_WIN_FLAVOR_SHARED;
    *target = (struct mb_mpi_target){.size = card->size,
                                     .unit = card->unit,
                                     .mutex = PTHREAD_MUTEX_INITIALIZER,
                                     .posted = MPI_REQUEST_NULL};
    MB_TRY(mb_mpi_class_of(mb_counter_open(&target->finished)));
    MB_TRY(mb_mpi_class_of(mb_remote_open(mb_mpi.ep, owner, &card->words, &target->words)));
    if (shared && rank > 0) {
        target->data = target[-1].data;
        target->start = target[-1].start + room_for(win, (size_t)target[-1].size);
    } else {
        MB_TRY(mb_mpi_class_of(mb_remote_open(mb_mpi.ep, owner, &card->data, &target->data)));
    }
    target->by_list = win->flavor == MPI_WIN_FLAVOR_DYNAMIC &&
                      mb_remote_is_direct(mb_mpi.ep, target->words) &&
                      !mb_remote_is_direct(mb_mpi.ep, target->data);
    if (!shared)
        return MPI_SUCCESS;
    MB_TRY(mb_mpi_class_of(mb_remote_map(mb_mpi.ep, target->words, &(void *){NULL})));
    return rank == win->comm->rank ? map(win, target, &win->base) : MPI_SUCCESS;
}

static int connect_ranks(struct mb_mpi_window *win, struct card *cards)
{
    struct card mine = {0};
    int result = open_memory(win, &mine);
    win->targets = calloc((size_t)win->comm->size, sizeof *win->targets);
    if (result == MPI_SUCCESS)
        result = MB_REQUIRE(cards != NULL && win->targets != NULL, MPI_ERR_NO_MEM, "malloc failed");
    MB_TRY(agree(win, result));
    MB_TRY(PMPI_Allgather(&mine, sizeof mine, MPI_BYTE, cards, sizeof mine, MPI_BYTE,
                          mb_mpi_comm_handle(win->comm)));
    for (int rank = 0; result == MPI_SUCCESS && rank < win->comm->size; rank++)
        result = open_target(win, rank, &cards[rank]);
    return agree(win, result);
}

/* With a flavour that allocates, order.base is where the program wants the address. */
static int create(struct order order, MPI_Comm comm, MPI_Win *handle)
{
    bool allocates =
        order.flavor == MPI_WIN_FLAVOR_ALLOCATE || order.flavor == MPI_WIN_FLAVOR_SHARED;
    struct mb_mpi_comm *parent;
    MB_TRY(mb_mpi_intracomm_find(comm, &parent));
    MB_TRY(mb_mpi_info_check(order.info));
    MB_TRY(MB_GIVEN(handle));
    MB_TRY(MB_REQUIRE(!allocates || order.base != NULL, MPI_ERR_ARG, "'base' is NULL"));
    MB_TRY(MB_REQUIRE(order.size >= 0, MPI_ERR_SIZE, "the size is negative"));
    MB_TRY(MB_REQUIRE(order.unit > 0 && order.unit <= INT_MAX, MPI_ERR_DISP,
                      "the displacement unit is not from 1 to INT_MAX"));
    struct mb_mpi_window *win = mb_mpi_object_new(&mb_mpi_windows);
    MB_TRY(MB_ALLOCATED(win));
    int result = mb_mpi_comm_split(parent, 0, 0, &win->comm);
    if (result != MPI_SUCCESS) {
        mb_mpi_object_delete(&mb_mpi_windows, &win->object);
        return result;
    }
    PMPI_Comm_set_errhandler(mb_mpi_comm_handle(win->comm), MPI_ERRORS_RETURN);
    win->flavor = order.flavor;
    win->alignment = mb_max(mb_mpi_info_alignment(order.info), (size_t)getpagesize());
    win->spaced = order.flavor == MPI_WIN_FLAVOR_SHARED && allows_gaps(order.info);
    win->flags = on_one_host(parent) ? MB_WINDOW_THIS_HOST : 0;
    win->base = allocates ? NULL : order.base;
    win->size = order.size;
    win->unit = (int)order.unit;
    struct card *cards = calloc((size_t)parent->size, sizeof *cards);
    result = connect_ranks(win, cards);
    free(cards);
    if (result != MPI_SUCCESS) {
        destroy(win);
        return result;
    }
    if (allocates)
        *(void **)order.base = win->base;
    *handle = MB_MPI_HANDLE(MPI_Win, win);
    return MPI_SUCCESS;
}

MB_MPI_CALL(Win_create_dynamic, MPI_Info info, MPI_Comm comm, MPI_Win *handle)
{
    struct order order = {MPI_WIN_FLAVOR_DYNAMIC, MPI_BOTTOM, 0, 1, info};
    return MB_RAISE(comm, create(order, comm, handle));
}

/* Memory that cannot be reached with loads and stores is reported as empty. */
static int query(const struct mb_mpi_window *win, int rank, MPI_Aint *size, MPI_Aint *unit,
                 void **base)
{
    struct mb_mpi_target *target;
    MB_TRY(MB_REQUIRE(size != NULL && unit != NULL && base != NULL, MPI_ERR_ARG,
                      "the place for a result is NULL"));
    MB_TRY(MB_REQUIRE(win->flavor != MPI_WIN_FLAVOR_DYNAMIC, MPI_ERR_RMA_FLAVOR,
                      "the window is dynamic"));
    if (rank == MPI_PROC_NULL) {
        for (rank = 0; rank < win->comm->size - 1 && win->targets[rank].size == 0;)
            rank++;
    }
    MB_TRY(mb_mpi_target_find(win, rank, &target));
    *base = rank == win->comm->rank ? win->base : NULL;
    *size = rank == win->comm->rank || map(win, target, base) == MPI_SUCCESS ? target->size : 0;
    *unit = target->unit;
    return MPI_SUCCESS;
}

static int query_int(const struct mb_mpi_window *win, int rank, MPI_Aint *size, int *unit,
                     void **base)
{
    MPI_Aint wide;
    MB_TRY(query(win, rank, size, &wide, base));
    return mb_mpi_answer(unit, (int)wide);
}

#define CALLS(suffix, unit_t, query)                                                               \
    MB_MPI_CALL(Win_create##suffix, void *base, MPI_Aint size, unit_t unit, MPI_Info info,         \
                MPI_Comm comm, MPI_Win *handle)                                                    \
    {                                                                                              \
        struct order order = {MPI_WIN_FLAVOR_CREATE, base, size, unit, info};                      \
        return MB_RAISE(comm, create(order, comm, handle));                                        \
    }                                                                                              \
    MB_MPI_CALL(Win_allocate##suffix, MPI_Aint size, unit_t unit, MPI_Info info, MPI_Comm comm,    \
                void *base, MPI_Win *handle)                                                       \
    {                                                                                              \
        struct order order = {MPI_WIN_FLAVOR_ALLOCATE, base, size, unit, info};                    \
        return MB_RAISE(comm, create(order, comm, handle));                                        \
    }                                                                                              \
    MB_MPI_CALL(Win_allocate_shared##suffix, MPI_Aint size, unit_t unit, MPI_Info info,            \
                MPI_Comm comm, void *base, MPI_Win *handle)                                        \
    {                                                                                              \
        struct order order = {MPI_WIN_FLAVOR_SHARED, base, size, unit, info};                      \
        return MB_RAISE(comm, create(order, comm, handle));                                        \
    }                                                                                              \
    MB_MPI_CALL(Win_shared_query##suffix, MPI_Win handle, int rank, MPI_Aint *size,                \
                __typeof__(unit_t) *unit, void *base)                                              \
    {                                                                                              \
        MB_ON_WINDOW(handle, query(win, rank, size, unit, base));                                  \
    }

CALLS(, int, query_int)
CALLS(_c, MPI_Aint, query)

static int free_window(struct mb_mpi_window *win, MPI_Win *handle)
{
    MB_TRY(mb_mpi_window_check_idle(win, false));
    MB_TRY(MB_IN_STEP(win->exposure == NULL, "MPI_Win_post has not been waited for"));
    /* No rank's memory goes while another may still lock it. */
    MB_TRY(PMPI_Barrier(mb_mpi_comm_handle(win->comm)));
    MB_TRY(mb_mpi_attributes_delete(MB_MPI_WINDOWS, *handle, &win->extras));
    mb_mpi_use_handler(&win->extras, NULL);
    destroy(win);
    *handle = MPI_WIN_NULL;
    return MPI_SUCCESS;
}

MB_MPI_CALL(Win_free, MPI_Win *handle)
{
    MB_CHECK(NULL, MB_GIVEN(handle));
    MB_ON_WINDOW(*handle, free_window(win, handle));
}
