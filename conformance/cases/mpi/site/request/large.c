/* Messages of more than 2 GiB. */
#include "conformance/cases/mpi/site/request/calls.h"
#include <sys/mman.h>
#include <unistd.h>

#define PERIOD ((size_t)4 << 20)
#define SIZE (((size_t)1 << 31) + 4096 + 8)
#define SPAN ((SIZE / PERIOD + 1) * PERIOD)

/* All but the first and last periods are one piece of memory mapped many times, so the message
 * needs little. The bytes that land on one another there are equal. */
static char *map_message(struct mb_case *c)
{
    int access = PROT_READ | PROT_WRITE, file = memfd_create("message", MFD_CLOEXEC);
    char *base = mmap(NULL, SPAN, access, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    bool made = file >= 0 && base != MAP_FAILED && ftruncate(file, PERIOD) == 0;
    for (size_t at = PERIOD; made && at < SPAN - PERIOD; at += PERIOD)
        made = mmap(base + at, PERIOD, access, MAP_SHARED | MAP_FIXED | MAP_POPULATE, file, 0) !=
               MAP_FAILED;
    if (!made)
        mb_case_out_of_memory(c, SIZE);
    close(file);
    return base;
}

static void expect_large_status(struct mb_case *c, const MPI_Status *status, bool large)
{
    MPI_Count wide = -1;
    int narrow = -1;
    CALL(MPI_Get_count, status, large ? MPI_BYTE : MPI_INT64_T, &narrow);
    mb_case_expect_equal(c, "count", "count", narrow, large ? MPI_UNDEFINED : (int)(SIZE / 8));
    if (large)
        CALL(MPI_Get_count_c, status, MPI_BYTE, &wide);
    else
        CALL(MPI_Get_elements_x, status, MPI_INT64_T, &wide);
    mb_case_expect_equal(c, "count", "count", wide, large ? SIZE : SIZE / 8);
}

static void move_large(struct mb_case *c, const struct call *send, const struct call *receive)
{
    static const size_t starts[] = {0, PERIOD, SPAN - PERIOD};
    static const size_t lengths[] = {PERIOD, PERIOD, SIZE % PERIOD};
    struct data data = {map_message(c), send->large ? SIZE : SIZE / 8,
                        .type = send->large ? MPI_BYTE : MPI_INT64_T};
    struct address peer = {!mb_case_rank(c), 0, mb_mpi_world()};
    bool sends = mb_case_rank(c) == SENDER;
    char *base = data.buf;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Status status = unset_status();
    mb_buffer_set(base + SIZE, MB_POISON, MB_GUARD_BYTES);
    for (size_t i = 0; i < COUNT(starts) && sends; i++)
        mb_buffer_fill(base + starts[i], mb_case_payload(c, i, lengths[i]));
    if (!sends)
        begin_receive(c, receive, &data, peer, &request, &status);
    if (send->mode == READY)
        mb_case_barrier(c);
    if (sends)
        begin_send(c, send, &data, peer, &request);
    finish(c, &completions[0], (sends ? send : receive)->form, &request, &status);
    free_request(c, &request);
    for (size_t i = 0; i < COUNT(starts); i++)
        mb_case_expect_bytes(c, base + starts[i], lengths[i], mb_case_payload(c, i, lengths[i]));
    mb_case_expect_untouched(c, base + SIZE, MB_GUARD_BYTES);
    if (!sends)
        expect_large_status(c, &status, send->large);
    munmap(base, SPAN);
}

/* An int count of a wider type, and then each _c form but the buffered ones. */
MB_MPI_BODY(large)
{
    static const struct {
        int send, receive;
    } pairs[] = {{0, 0},  {12, 5}, {13, 6}, {14, 7}, {18, 8}, {19, 9},
                 {20, 5}, {21, 6}, {22, 7}, {23, 6}, {1, 1},  {2, 2}};
    for (size_t i = 0; i < (mb_case_view(c)->thorough ? COUNT(pairs) : 4); i++) {
        struct call send = send_call(pairs[i].send), receive = receive_call(pairs[i].receive);
        if (mb_mpi_variant(c, send.name, "form=%s type=%s size=%zu via=%s", send.form_name,
                           send.large ? "MPI_BYTE" : "MPI_INT64_T", SIZE, receive.name))
            move_large(c, &send, &receive);
    }
}
