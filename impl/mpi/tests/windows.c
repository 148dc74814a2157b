/* Windows of each flavour, with each kind of synchronisation. */
#include "check.h"
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

enum { LENGTH = 20000, TURNS = 20 };

/* Every rank's window is LENGTH ints that start as a series from LENGTH times its rank. */
static MPI_Win win;
static int flavor;
static int *memory;
static MPI_Aint *starts;

static bool is_ours(void)
{
    char library[MPI_MAX_LIBRARY_VERSION_STRING];
    MPI_Get_library_version(library, &(int){0});
    return strstr(library, "matchbench") == library;
}

/* A library may take shorter paths with one thread. */
static int thread_level(void)
{
    return getenv("ONE_THREAD") != NULL ? MPI_THREAD_SINGLE : MPI_THREAD_MULTIPLE;
}

static MPI_Aint at(int target, int index)
{
    return starts[target] + index * (MPI_Aint)sizeof(int);
}

static void open_window(int *own)
{
    MPI_Aint bytes = LENGTH * sizeof(int);
    MPI_Aint start = 0;
    memory = own;
    if (flavor == MPI_WIN_FLAVOR_CREATE) {
        MPI_Win_create(memory, bytes, 1, MPI_INFO_NULL, WORLD, &win);
    } else if (flavor == MPI_WIN_FLAVOR_ALLOCATE) {
        MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, WORLD, &memory, &win);
    } else if (flavor == MPI_WIN_FLAVOR_SHARED) {
        MPI_Win_allocate_shared(bytes, 1, MPI_INFO_NULL, WORLD, &memory, &win);
    } else {
        MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
        MPI_Win_attach(win, memory, bytes);
        MPI_Get_address(memory, &start);
    }
    for (int i = 0; i < LENGTH; i++)
        memory[i] = LENGTH * rank + i;
    MPI_Allgather(&start, 1, MPI_AINT, starts, 1, MPI_AINT, WORLD);
}

static void on_each_flavor(void (*test)(void))
{
    const int flavors[] = {MPI_WIN_FLAVOR_CREATE, MPI_WIN_FLAVOR_ALLOCATE, MPI_WIN_FLAVOR_SHARED,
                           MPI_WIN_FLAVOR_DYNAMIC};
    int *own = series(LENGTH, 0);
    starts = calloc((size_t)size, sizeof *starts);
    CHECK(starts != NULL);
    for (int i = 0; i < 4; i++) {
        int *told;
        int found;
        flavor = flavors[i];
        open_window(own);
        MPI_Win_get_attr(win, MPI_WIN_CREATE_FLAVOR, &told, &found);
        CHECK(found && *told == flavor);
        test();
        MPI_Win_free(&win);
        CHECK(win == MPI_WIN_NULL);
    }
    free(starts);
    free(own);
}

#define WINDOW_TEST(name)                                                                          \
    static void name##_once(void);                                                                 \
    static void name(void)                                                                         \
    {                                                                                              \
        on_each_flavor(name##_once);                                                               \
    }                                                                                              \
    static void name##_once(void)

/* One of this rank's own ints, once all ranks have ended their epochs. */
static int settled(int index)
{
    MPI_Barrier(WORLD);
    MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, win);
    int value = memory[index];
    MPI_Win_unlock(rank, win);
    return value;
}

WINDOW_TEST(fences_complete_gets_and_puts)
{
    int *got = series(LENGTH, -LENGTH);
    MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
    MPI_Get(got, LENGTH, MPI_INT, right, at(right, 0), LENGTH, MPI_INT, win);
    MPI_Win_fence(0, win);
    CHECK(is_series(got, LENGTH, LENGTH * right));
    MPI_Put_c(got, LENGTH, MPI_INT, left, at(left, 0), LENGTH, MPI_INT, win);
    MPI_Put(got, 1, MPI_INT, MPI_PROC_NULL, 0, 1, MPI_INT, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    CHECK(is_series(memory, LENGTH, LENGTH * ((rank + 2) % size)));
    free(got);
}

WINDOW_TEST(a_put_waits_for_the_post_and_follows_both_datatypes)
{
    MPI_Group all;
    MPI_Group origin;
    MPI_Group target;
    MPI_Datatype pairs;
    MPI_Datatype triples;
    int *from = series(12, 100);
    const int expected[] = {100, 101, 103, -1, -1, 104, 106, 107, -1};
    MPI_Win_get_group(win, &all);
    MPI_Group_incl(all, 1, &left, &origin);
    MPI_Group_incl(all, 1, &right, &target);
    MPI_Type_vector(3, 2, 3, MPI_INT, &pairs);
    MPI_Type_vector(2, 3, 5, MPI_INT, &triples);
    MPI_Type_commit(&pairs);
    MPI_Type_commit(&triples);
    for (double until = MPI_Wtime() + 0.005 * (rank == 0); MPI_Wtime() < until;)
        MPI_Iprobe(MPI_ANY_SOURCE, 0, WORLD, &(int){0}, MPI_STATUS_IGNORE);
    memset(memory, -1, sizeof expected);
    MPI_Win_post(origin, 0, win);
    MPI_Win_start(target, 0, win);
    MPI_Put(from, 1, pairs, right, at(right, 0), 1, triples, win);
    MPI_Type_free(&pairs);
    MPI_Type_free(&triples);
    MPI_Win_complete(win);
    if (rank == 0)
        MPI_Win_wait(win);
    for (int over = rank == 0; !over;)
        MPI_Win_test(win, &over);
    CHECK(memcmp(memory, expected, sizeof expected) == 0);
    MPI_Group_free(&all);
    MPI_Group_free(&origin);
    MPI_Group_free(&target);
    free(from);
}

WINDOW_TEST(a_thousand_short_runs_go_both_ways)
{
    enum { RUNS = 1000 };
    MPI_Datatype evens;
    int *from = series(RUNS, -RUNS);
    int *got = series(RUNS, 0);
    MPI_Type_vector(RUNS, 1, 2, MPI_INT, &evens);
    MPI_Type_commit(&evens);
    MPI_Win_fence(0, win);
    MPI_Put(from, RUNS, MPI_INT, right, at(right, 0), 1, evens, win);
    MPI_Get(got, RUNS, MPI_INT, right, at(right, 1), 1, evens, win);
    MPI_Win_fence(0, win);
    for (int i = 0, even = 0; i < RUNS; i++, even += 2)
        CHECK(memory[even] == i - RUNS && got[i] == LENGTH * right + even + 1);
    MPI_Type_free(&evens);
    free(from);
    free(got);
}

WINDOW_TEST(a_writer_has_the_window_to_itself)
{
    for (int turn = 0; turn < TURNS; turn++) {
        int pair[2];
        MPI_Request request;
        bool writes = turn % 2;
        MPI_Win_lock(writes ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, 0, 0, win);
        MPI_Rget(pair, 2, MPI_INT, 0, at(0, 0), 2, MPI_INT, win, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK(pair[1] == pair[0] + 1);
        for (int i = 0; writes && i < 2; i++) {
            pair[i]++;
            MPI_Put(&pair[i], 1, MPI_INT, 0, at(0, i), 1, MPI_INT, win);
            MPI_Win_flush(0, win);
        }
        MPI_Win_unlock(0, win);
    }
    CHECK(settled(0) == (rank == 0 ? size * TURNS / 2 : LENGTH * rank));
}

static void *count_up(void *sum)
{
    const int one = 1;
    for (int turn = 0; turn < TURNS; turn++) {
        int old;
        MPI_Fetch_and_op(&one, &old, MPI_INT, 0, at(0, 0), MPI_SUM, win);
        MPI_Win_flush(0, win);
        *(int *)sum += old;
    }
    return NULL;
}

WINDOW_TEST(each_thread_of_each_rank_fetches_its_own_numbers)
{
    int sums[2] = {0, 0};
    int total = 2 * size * TURNS;
    pthread_t thread;
    bool threads = thread_level() == MPI_THREAD_MULTIPLE;
    MPI_Win_lock_all(0, win);
    CHECK(!threads || pthread_create(&thread, NULL, count_up, &sums[1]) == 0);
    count_up(&sums[0]);
    if (threads)
        pthread_join(thread, NULL);
    else
        count_up(&sums[1]);
    MPI_Win_unlock_all(win);
    MPI_Allreduce(MPI_IN_PLACE, sums, 2, MPI_INT, MPI_SUM, WORLD);
    CHECK(sums[0] + sums[1] == total * (total - 1) / 2);
    CHECK(settled(0) == (rank == 0 ? total : LENGTH * rank));
}

WINDOW_TEST(updates_of_a_word_and_of_a_vector_exclude_each_other)
{
    MPI_Datatype evens;
    MPI_Type_vector(2, 1, 2, MPI_INT, &evens);
    MPI_Type_commit(&evens);
    MPI_Win_lock_all(0, win);
    for (int turn = 0; turn < 10 * TURNS; turn++) {
        static const int ones[] = {1, 1};
        if ((turn + rank) % 2)
            MPI_Accumulate(ones, 2, MPI_INT, 0, at(0, 0), 1, evens, MPI_SUM, win);
        else
            MPI_Accumulate(ones, 1, MPI_INT, 0, at(0, 0), 1, MPI_INT, MPI_SUM, win);
    }
    MPI_Win_unlock_all(win);
    CHECK(settled(0) == (rank == 0 ? 10 * TURNS * size : LENGTH * rank));
    MPI_Type_free(&evens);
}

WINDOW_TEST(one_rank_wins_a_swap)
{
    int mine = -1 - rank;
    int old;
    MPI_Win_lock_all(0, win);
    MPI_Compare_and_swap(&mine, &(int){7}, &old, MPI_INT, 0, at(0, 7), win);
    MPI_Win_unlock_all(win);
    int winners = old == 7;
    MPI_Allreduce(MPI_IN_PLACE, &winners, 1, MPI_INT, MPI_SUM, WORLD);
    int kept = settled(7);
    MPI_Bcast(&kept, 1, MPI_INT, 0, WORLD);
    CHECK(winners == 1 && kept == (old == 7 ? mine : old));
}

WINDOW_TEST(accumulates_keep_their_order_and_skip_gaps)
{
    MPI_Datatype evens;
    const int fives[] = {5, 5, 5};
    const int terms[] = {1, 2, 3};
    int old[3];
    int pair[] = {rank % 2, rank};
    MPI_Type_vector(3, 1, 2, MPI_INT, &evens);
    MPI_Type_commit(&evens);
    MPI_Win_fence(0, win);
    MPI_Accumulate(fives, 3, MPI_INT, right, at(right, 10), 1, evens, MPI_REPLACE, win);
    MPI_Accumulate(terms, 3, MPI_INT, right, at(right, 10), 1, evens, MPI_PROD, win);
    MPI_Get_accumulate(terms, 3, MPI_INT, old, 3, MPI_INT, right, at(right, 10), 1, evens, MPI_SUM,
                       win);
    MPI_Accumulate(pair, 1, MPI_2INT, 0, at(0, 0), 1, MPI_2INT, MPI_MAXLOC, win);
    MPI_Win_fence(0, win);
    CHECK(old[0] == 5 && old[1] == 10 && old[2] == 15);
    CHECK(memory[10] == 6 && memory[12] == 12 && memory[14] == 18);
    CHECK(memory[11] == LENGTH * rank + 11);
    CHECK(rank != 0 || (memory[0] == 1 && memory[1] == 1));
    MPI_Type_free(&evens);
}

static void shared_memory_is_contiguous(void)
{
    int *first;
    MPI_Aint bytes;
    int unit;
    MPI_Win_allocate_shared(rank * (MPI_Aint)sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD,
                            &memory, &win);
    MPI_Win_shared_query(win, MPI_PROC_NULL, &bytes, &unit, &first);
    CHECK(bytes == sizeof(int) && unit == sizeof(int));
    for (int i = 0; i < rank; i++)
        memory[i] = rank * (rank - 1) / 2 + i;
    MPI_Win_fence(0, win);
    CHECK(is_series(first, size * (size - 1) / 2, 0));
    MPI_Win_free(&win);
}

static void spaced_memory_is_found_by_query(void)
{
    MPI_Info info;
    MPI_Aint bytes;
    int *theirs;
    MPI_Info_create(&info);
    MPI_Info_set(info, "alloc_shared_noncontig", "true");
    MPI_Info_set(info, "mpi_minimum_memory_alignment", "1048576");
    MPI_Win_allocate_shared(sizeof(int), 1, info, WORLD, &memory, &win);
    CHECK(!is_ours() || (uintptr_t)memory % 1048576 == 0);
    MPI_Win_shared_query(win, right, &bytes, &(int){0}, &theirs);
    MPI_Win_fence(0, win);
    MPI_Put(&rank, 1, MPI_INT, right, 0, 1, MPI_INT, win);
    MPI_Win_fence(0, win);
    CHECK(*memory == left && *theirs == rank);
    MPI_Win_free(&win);
    MPI_Info_free(&info);
}

static bool our_link_is(const char *link)
{
    const char *target = getenv("MB_TARGET");
    return is_ours() &&
           strcmp(target == NULL || strcmp(target, "auto") == 0 ? "shm" : target, link) == 0;
}

/* The standard does not promise this. Our library does on verbs, and on shm for allocated memory;
 * there the program's own needs a kernel that allows single copy. */
WINDOW_TEST(a_busy_target_is_not_needed)
{
    static const int constants[100] = {[99] = 7};
    bool allocated = flavor == MPI_WIN_FLAVOR_ALLOCATE || flavor == MPI_WIN_FLAVOR_SHARED;
    if (!our_link_is("verbs") && !(our_link_is("shm") && allocated))
        return;
    MPI_Barrier(WORLD);
    if (rank != 0) {
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
        MPI_Put(constants, 100, MPI_INT, 0, at(0, 100 * rank), 100, MPI_INT, win);
        MPI_Win_flush(0, win);
        MPI_Accumulate(&(int){1}, 1, MPI_INT, 0, at(0, 0), 1, MPI_INT, MPI_SUM, win);
        MPI_Win_unlock(0, win);
        return;
    }
    for (time_t until = time(NULL) + 20; *(volatile int *)memory != size - 1; sched_yield())
        CHECK(time(NULL) < until);
    MPI_Win_sync(win);
    CHECK(memory[199] == 7);
}

/* More regions than our library lists for RDMA, and each twice at the same address. */
static void memory_comes_and_goes_within_an_epoch(void)
{
    enum { REGIONS = 20 };
    int cells[REGIONS];
    MPI_Aint mine;
    MPI_Aint theirs;
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
    MPI_Get_address(cells, &mine);
    MPI_Sendrecv(&mine, 1, MPI_AINT, left, 0, &theirs, 1, MPI_AINT, right, 0, WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Win_lock_all(0, win);
    for (int round = 0; round < 2; round++) {
        int *values = series(REGIONS, 100 * round + rank);
        for (int i = 0; i < REGIONS; i++)
            MPI_Win_attach(win, &cells[i], sizeof(int));
        MPI_Barrier(WORLD);
        for (int i = 0; i < REGIONS; i++)
            MPI_Put(&values[i], 1, MPI_INT, right, theirs + i * (MPI_Aint)sizeof(int), 1, MPI_INT,
                    win);
        MPI_Win_flush(right, win);
        MPI_Barrier(WORLD);
        MPI_Win_sync(win);
        CHECK(is_series(cells, REGIONS, 100 * round + left));
        for (int i = 0; i < REGIONS; i++)
            MPI_Win_detach(win, &cells[i]);
        free(values);
    }
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
}

static int class_of(int code)
{
    MPI_Error_class(code, &code);
    return code;
}

/* Another library need not detect these. */
static void wrong_calls_are_refused(void)
{
    int word = 0;
    if (!is_ours())
        return;
    MPI_Win_create(&word, sizeof word, sizeof word, MPI_INFO_NULL, WORLD, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    CHECK(class_of(MPI_Put(&size, 1, MPI_INT, right, 0, 1, MPI_INT, win)) == MPI_ERR_RMA_SYNC);
    CHECK(class_of(MPI_Win_unlock(right, win)) == MPI_ERR_RMA_SYNC);
    CHECK(class_of(MPI_Win_lock(-5, right, 0, win)) == MPI_ERR_LOCKTYPE);
    CHECK(class_of(MPI_Win_attach(win, &size, sizeof size)) == MPI_ERR_RMA_FLAVOR);
    MPI_Win_lock(MPI_LOCK_SHARED, right, 0, win);
    CHECK(class_of(MPI_Put(&size, 1, MPI_INT, size, 0, 1, MPI_INT, win)) == MPI_ERR_RANK);
    CHECK(class_of(MPI_Put(&size, 1, MPI_INT, right, 1, 1, MPI_INT, win)) == MPI_ERR_RMA_RANGE);
    MPI_Win_unlock(right, win);
    MPI_Win_free(&win);
    CHECK(word == 0);

    /* The same once an access has succeeded. */
    MPI_Win_allocate(sizeof word, sizeof word, MPI_INFO_NULL, WORLD, &memory, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Win_lock(MPI_LOCK_SHARED, right, 0, win);
    CHECK(MPI_Put(&size, 1, MPI_INT, right, 0, 1, MPI_INT, win) == MPI_SUCCESS);
    CHECK(class_of(MPI_Put(&size, 1, MPI_INT, right, 1, 1, MPI_INT, win)) == MPI_ERR_RMA_RANGE);
    CHECK(class_of(MPI_Get(&word, 1, MPI_INT, right, -1, 1, MPI_INT, win)) == MPI_ERR_DISP);
    CHECK(class_of(MPI_Fetch_and_op(&size, &word, MPI_FLOAT, right, 0, MPI_BAND, win)) ==
          MPI_ERR_OP);
    MPI_Win_unlock(right, win);
    CHECK(class_of(MPI_Put(&size, 1, MPI_INT, right, 0, 1, MPI_INT, win)) == MPI_ERR_RMA_SYNC);
    MPI_Win_free(&win);
}

MB_UNIT_MAIN(thread_level(), fences_complete_gets_and_puts,
             a_put_waits_for_the_post_and_follows_both_datatypes,
             a_thousand_short_runs_go_both_ways, a_writer_has_the_window_to_itself,
             each_thread_of_each_rank_fetches_its_own_numbers,
             updates_of_a_word_and_of_a_vector_exclude_each_other, one_rank_wins_a_swap,
             accumulates_keep_their_order_and_skip_gaps, shared_memory_is_contiguous,
             spaced_memory_is_found_by_query, a_busy_target_is_not_needed,
             memory_comes_and_goes_within_an_epoch, wrong_calls_are_refused)
