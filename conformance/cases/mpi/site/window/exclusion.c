/* What a lock keeps out, and what MPI_Win_free() waits for. */
#include "conformance/cases/mpi/site/window/window.h"

#define HOME 0
#define HOLD_NS 3000000
#define SECOND (64 << 10) /* the offset of a second word, far from the first */

enum lock { EXCLUSIVE, SHARED_ONE, SHARED_ALL };
static const char *const lock_names[] = {"lock", "lock_shared", "lock_all"};

static void lock(struct mb_case *c, const struct window *w, enum lock how, int home)
{
    if (how == SHARED_ALL)
        CALL(MPI_Win_lock_all, 0, w->win);
    else
        CALL(MPI_Win_lock, how == EXCLUSIVE ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, home, 0,
             w->win);
}

static void unlock(struct mb_case *c, const struct window *w, enum lock how, int home)
{
    if (how == SHARED_ALL)
        CALL(MPI_Win_unlock_all, w->win);
    else
        CALL(MPI_Win_unlock, home, w->win);
}

/* Under a lock, which is surely held once this returns. The owner loads and stores. */
static int read_word(struct mb_case *c, const struct window *w, int home, size_t offset)
{
    int value = -1;
    if (w->rank == home) {
        mb_buffer_read(w->base + offset, &value, sizeof value);
        return value;
    }
    CALL(MPI_Get, &value, 1, MPI_INT, home, window_disp(w, home, offset), 1, MPI_INT, w->win);
    CALL(MPI_Win_flush, home, w->win);
    return value;
}

static void write_word(struct mb_case *c, const struct window *w, int home, size_t offset,
                       int value)
{
    if (w->rank == home) {
        mb_buffer_write(w->base + offset, &value, sizeof value);
        return;
    }
    CALL(MPI_Put, &value, 1, MPI_INT, home, window_disp(w, home, offset), 1, MPI_INT, w->win);
    CALL(MPI_Win_flush, home, w->win);
}

static void clear_words(struct mb_case *c, const struct window *w)
{
    window_store(c, w, LOCK, 0, &(int){0}, sizeof(int));
    window_store(c, w, LOCK, SECOND, &(int){0}, sizeof(int));
    mb_case_barrier(c);
}

/* Rank 0 holds a lock for a while, and rank 1 asks for one that conflicts with it. */
static void try_conflict(struct mb_case *c, const struct window *w, enum lock held, enum lock asked,
                         int home)
{
    clear_words(c, w);
    if (w->rank == 0) {
        lock(c, w, held, home);
        read_word(c, w, home, 0);
        mb_case_barrier(c);
        mb_case_linger(c, HOLD_NS);
        mb_case_expect_equal(c, "data.written_under_lock", "word that the holder of the lock read",
                             read_word(c, w, home, 0), 0);
        if (held == EXCLUSIVE)
            write_word(c, w, home, 0, 1);
        unlock(c, w, held, home);
        return;
    }
    mb_case_barrier(c);
    lock(c, w, asked, home);
    mb_case_expect_equal(c, "data.read_under_lock", "word that the next holder of the lock read",
                         read_word(c, w, home, 0), held == EXCLUSIVE);
    if (asked == EXCLUSIVE)
        write_word(c, w, home, 0, 2);
    unlock(c, w, asked, home);
}

MB_MPI_BODY(exclusion)
{
    static const enum lock conflicts[][2] = {{EXCLUSIVE, EXCLUSIVE},
                                             {EXCLUSIVE, SHARED_ONE},
                                             {EXCLUSIVE, SHARED_ALL},
                                             {SHARED_ONE, EXCLUSIVE},
                                             {SHARED_ALL, EXCLUSIVE}};
    draws_begin(c);
    for (size_t i = 0; i < COUNT(conflicts); i++) {
        enum lock held = conflicts[i][0], asked = conflicts[i][1];
        unsigned chosen = draw(2 * FLAVORS);
        for (unsigned k = 0; k < 2 * FLAVORS; k++) {
            if ((mb_case_view(c)->quick && k != chosen) ||
                !mb_mpi_variant(c, asked == SHARED_ALL ? "MPI_Win_lock_all" : "MPI_Win_lock",
                                "root=%u flavor=%s sync=%s shape=after_%s", k % 2,
                                flavor_names[k / 2], lock_names[asked], lock_names[held]))
                continue;
            struct window *w = window_kept(c, k / 2, LOCK);
            if (w != NULL)
                try_conflict(c, w, held, asked, (int)k % 2);
        }
    }
    windows_release(c);
}

/* Writers add one to two words in turn, so no holder of a lock may see them differ. */
static void contend(struct mb_case *c, const struct window *w)
{
    uint64_t writes = 0, *all = mb_case_scratch(c, w->ranks * sizeof *all);
    double end = MPI_Wtime() + (mb_case_view(c)->thorough ? 1 : 0.08);
    bool alike = true;
    clear_words(c, w);
    for (int round = 0; alike && (round < 4 || MPI_Wtime() < end); round++) {
        int turn = (round + w->rank) % 4;
        enum lock how = turn % 2 == 0 ? EXCLUSIVE : turn == 1 ? SHARED_ONE : SHARED_ALL;
        lock(c, w, how, HOME);
        int first = read_word(c, w, HOME, 0);
        if (how == EXCLUSIVE)
            write_word(c, w, HOME, 0, first + 1);
        mb_case_linger(c, 20000);
        alike = mb_case_expect_equal(c, "data.read_under_lock",
                                     "second of two words that are kept alike",
                                     read_word(c, w, HOME, SECOND), first);
        if (how == EXCLUSIVE)
            write_word(c, w, HOME, SECOND, first + 1);
        unlock(c, w, how, HOME);
        writes += how == EXCLUSIVE;
    }
    mb_case_allgather(c, &writes, sizeof writes, all);
    if (w->rank != HOME)
        return;
    int final;
    for (int i = 0; i < w->ranks; i++)
        writes += i != HOME ? all[i] : 0;
    window_load(c, w, LOCK, 0, &final, sizeof final);
    mb_case_expect_equal(c, "data.lost_update", "counter", final, writes);
}

MB_MPI_BODY(contended_locks)
{
    draws_begin(c);
    unsigned chosen = draw(FLAVORS);
    for (enum flavor flavor = 0; flavor < FLAVORS; flavor++) {
        if ((mb_case_view(c)->quick && flavor != chosen) ||
            !mb_mpi_variant(c, "MPI_Win_lock", "ranks=%d flavor=%s", mb_case_ranks(c),
                            flavor_names[flavor]))
            continue;
        struct window *w = window_kept(c, flavor, LOCK);
        if (w != NULL)
            contend(c, w);
    }
    windows_release(c);
}

/* The owner frees the window at once, and then writes over its memory where it has any. */
MB_MPI_BODY(free_waits)
{
    for (unsigned k = 0; k < 2 * FLAVORS; k++) {
        int home = (int)k % 2;
        struct window w;
        struct window_plan plan = {k / 2, .lockable = true, .size = 64, .unit = 4};
        if (!mb_mpi_variant(c, "MPI_Win_free", "root=%d flavor=%s", home, flavor_names[k / 2]) ||
            !window_open(c, &w, plan))
            continue;
        window_store(c, &w, LOCK, 0, &(int){41}, sizeof(int));
        mb_case_barrier(c);
        if (w.rank != home) {
            mb_case_linger(c, 4 * HOLD_NS);
            lock(c, &w, SHARED_ONE, home);
            mb_case_expect_equal(c, "data.result", "word in a window that its owner is freeing",
                                 read_word(c, &w, home, 0), 41);
            unlock(c, &w, SHARED_ONE, home);
        }
        window_close(c, &w);
    }
}
