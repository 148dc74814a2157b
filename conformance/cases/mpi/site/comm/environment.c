/* What a library tells of itself, its clock, and its memory. */
#include "conformance/cases/mpi/site/comm/comm.h"
#include <stdio.h>
#include <time.h>

static void check_versions(struct mb_case *c)
{
    int seen[2] = {UNSET, UNSET}, len = UNSET;
    char *text = mb_case_buffer(c, MPI_MAX_LIBRARY_VERSION_STRING);
    CALL(MPI_Get_version, &seen[0], &seen[1]);
    mb_mpi_expect_ints(c, "version", "version", seen, (int[]){MPI_VERSION, MPI_SUBVERSION}, 2);
    CALL(MPI_Get_library_version, text, &len);
    comm_expect_text(c, "string", text, MPI_MAX_LIBRARY_VERSION_STRING, len, NULL);
}

static void check_processor_name(struct mb_case *c)
{
    char *text = mb_case_buffer(c, MPI_MAX_PROCESSOR_NAME);
    int len = UNSET;
    CALL(MPI_Get_processor_name, text, &len);
    comm_expect_text(c, "string", text, MPI_MAX_PROCESSOR_NAME, len, NULL);
    mb_case_expect(c, "string", len != 0, "a name", "an empty string");
}

static void check_state(struct mb_case *c)
{
    int initialized = 0, finalized = 1, is_main = 0, level = UNSET;
    CALL(MPI_Initialized, &initialized);
    CALL(MPI_Finalized, &finalized);
    CALL(MPI_Is_thread_main, &is_main);
    CALL(MPI_Query_thread, &level);
    mb_mpi_expect_int(c, "initialized", "the flag", initialized != 0, true);
    mb_mpi_expect_int(c, "finalized", "the flag", finalized != 0, false);
    mb_mpi_expect_int(c, "main_thread", "the flag", is_main != 0, true);
    mb_case_expect(c, "level", level >= MPI_THREAD_SINGLE && level <= MPI_THREAD_MULTIPLE,
                   "a level of thread support", "%d", level);
}

static int attribute(struct mb_case *c, int keyval, int otherwise)
{
    int *value = NULL, found = 0;
    CALL(MPI_Comm_get_attr, MPI_COMM_WORLD, keyval, &value, &found);
    return found ? *value : otherwise;
}

static void check_attributes(struct mb_case *c)
{
    int mine[2] = {attribute(c, MPI_TAG_UB, UNSET), attribute(c, MPI_WTIME_IS_GLOBAL, 0)};
    int all[2][2], io = attribute(c, MPI_IO, UNSET), me = mb_case_rank(c), got = UNSET;
    MPI_Status status;
    mb_case_allgather(c, mine, sizeof mine, all);
    mb_case_expect(c, "io", io == MPI_ANY_SOURCE || io == MPI_PROC_NULL || io == 0 || io == 1,
                   "MPI_IO to be a rank, MPI_ANY_SOURCE or MPI_PROC_NULL", "%d", io);
    mb_case_expect(c, "clock", mine[1] == 0 || mine[1] == 1, "MPI_WTIME_IS_GLOBAL to be 0 or 1",
                   "%d", mine[1]);
    if (!mb_mpi_expect_ints(c, "agreement", "MPI_TAG_UB and MPI_WTIME_IS_GLOBAL", all[1], all[0],
                            2) ||
        !mb_case_expect(c, "tag_bound", mine[0] >= 32767, "MPI_TAG_UB of 32767 or more", "%d",
                        mine[0]))
        return;
    CALL(MPI_Sendrecv, &me, 1, MPI_INT, 1 - me, mine[0], &got, 1, MPI_INT, 1 - me, MPI_ANY_TAG,
         mb_mpi_world(), &status);
    mb_mpi_expect_int(c, "tag", "tag", status.MPI_TAG, mine[0]);
    mb_mpi_expect_int(c, "data", "the message", got, 1 - me);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* The system's clock is read inside and outside the library's, so a slow rank changes nothing. The
 * library's may be one that is set now and then, and so has three tries. */
static void check_clock(struct mb_case *c)
{
    double tick = MPI_Wtick(), seen = 0, least = 0;
    bool right = false;
    mb_case_expect(c, "tick", tick > 0 && tick <= 1, "a tick of at most a second", "%g", tick);
    for (int i = 0; i < 3 && !right; i++) {
        double outer = now(), start = MPI_Wtime(), inner = now();
        mb_case_linger(c, 10000000);
        least = now() - inner;
        seen = MPI_Wtime() - start;
        right = seen >= 0.9 * least - 2 * tick && seen <= 1.1 * (now() - outer) + 2 * tick;
    }
    mb_case_expect(c, "seconds", right, "a clock that counts seconds", "%g in %g s", seen, least);
}

static void check_memory(struct mb_case *c, int alignment)
{
    static const MPI_Aint sizes[] = {1, 24, 0, 4097, 1 << 20, 100};
    char text[16], *blocks[COUNT(sizes)];
    int me = mb_case_rank(c);
    snprintf(text, sizeof text, "%d", alignment);
    MPI_Info info =
        alignment > 0 ? comm_info(c, "mpi_minimum_memory_alignment", text) : MPI_INFO_NULL;
    for (size_t i = 0; i < COUNT(sizes); i++) {
        CALL(MPI_Alloc_mem, sizes[i], info, &blocks[i]);
        uintptr_t rest =
            (uintptr_t)blocks[i] % (alignment > 0 ? (size_t)alignment : _Alignof(long double));
        mb_case_expect(c, "alignment", rest == 0 || sizes[i] < 16, "aligned memory",
                       "%ld bytes at %p", (long)sizes[i], (void *)blocks[i]);
        mb_buffer_fill(blocks[i], mb_case_payload(c, 2 * i + me, sizes[i]));
    }
    for (size_t i = 0; i < COUNT(sizes); i++) {
        CALL(MPI_Sendrecv_replace, blocks[i], (int)sizes[i], MPI_BYTE, 1 - me, 0, 1 - me, 0,
             mb_mpi_world(), MPI_STATUS_IGNORE);
        mb_case_expect_bytes(c, blocks[i], sizes[i], mb_case_payload(c, 2 * i + 1 - me, sizes[i]));
        CALL(MPI_Free_mem, blocks[i]);
    }
    if (info != MPI_INFO_NULL)
        CALL(MPI_Info_free, &info);
}

MB_MPI_BODY(environment)
{
    static const struct {
        const char *call;
        void (*check)(struct mb_case *c);
    } rows[] = {
        {"MPI_Get_library_version", check_versions},
        {"MPI_Get_processor_name", check_processor_name},
        {"MPI_Initialized", check_state},
        {"MPI_Comm_get_attr", check_attributes},
        {"MPI_Wtime", check_clock},
    };
    for (size_t i = 0; i < COUNT(rows); i++)
        if (mb_mpi_variant(c, rows[i].call, "comm=world"))
            rows[i].check(c);
}

MB_MPI_BODY(memory)
{
    if (mb_mpi_variant(c, "MPI_Alloc_mem", "shape=plain"))
        check_memory(c, 0);
}

MB_MPI_BODY(aligned_memory)
{
    if (mb_mpi_version() < 40)
        mb_case_skip(c, "the library is older than MPI 4.0, which brought the key");
    for (int alignment = 64; alignment <= 4096 && mb_mpi_version() >= 40; alignment *= 64)
        if (mb_mpi_variant(c, "MPI_Alloc_mem", "shape=aligned_%d", alignment))
            check_memory(c, alignment);
}
