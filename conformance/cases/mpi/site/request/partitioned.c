/* Partitioned sends and receives. */
#include "conformance/cases/mpi/site/request/calls.h"

enum { TAG = 11, ROUNDS = 4, MOST_CHANNELS = 3 };
enum marking { SINGLY, RANGES, LISTS, MARKINGS };
static const char *const markings[] = {"MPI_Pready", "MPI_Pready_range", "MPI_Pready_list"};

struct plan {
    enum marking marking;
    int partitions[2]; /* by rank */
    int items;         /* in all, divided by both those numbers */
    enum mb_layout layout;
    int channels;    /* with one tag */
    bool asks;       /* by MPI_Parrived */
    bool asks_after; /* when the request is inactive */
    bool together;   /* the channels start in one MPI_Startall */
    const struct completion *how;
};

/* Write partitions of the number-th message, as a thread would just before it marks them. */
static void write_part(struct mb_case *c, const struct plan *p, struct data *data, int number,
                       int first, int count)
{
    size_t size = content_size(data->content), each = size / p->partitions[SENDER];
    if (p->layout == NO_LAYOUT)
        mb_buffer_fill_part((char *)data->buf + first * each, mb_case_payload(c, number, size),
                            first * each, count * each);
}

static void mark_ready(struct mb_case *c, const struct plan *p, struct data *data, int number,
                       MPI_Request request)
{
    int total = p->partitions[SENDER], *order = shuffled(c, total);
    for (int done = 0, n; done < total; done += n) {
        n = p->marking == SINGLY ? 1 : 1 + (int)(mb_case_random(c) % (total - done));
        int low = total - done - n;
        for (int i = 0; i < n; i++)
            write_part(c, p, data, number, p->marking == RANGES ? low + i : order[done + i], 1);
        if (p->marking == SINGLY)
            CALL(MPI_Pready, order[done], request);
        else if (p->marking == RANGES)
            CALL(MPI_Pready_range, low, low + n - 1, request);
        else
            CALL(MPI_Pready_list, n, order + done, request);
    }
}

static void expect_arrived(struct mb_case *c, const char *check, MPI_Request request, bool arrived)
{
    int flag = !arrived;
    CALL(MPI_Parrived, request, 0, &flag);
    mb_case_expect_equal(c, check, "MPI_Parrived to give", flag != 0, arrived);
}

static void await_parts(struct mb_case *c, const struct plan *p, struct data *data, int number,
                        MPI_Request request)
{
    int total = p->partitions[RECEIVER], *order = shuffled(c, total);
    size_t size = content_size(data->content), each = size / total;
    for (int i = 0; i < total; i++) {
        struct mb_spin spin = {.check = "MPI_Parrived", .what = "a partition"};
        size_t at = order[i] * each;
        for (int flag = 0; POLL(MPI_Parrived, request, order[i], &flag), !flag;)
            mb_case_spin(c, &spin);
        if (p->layout == NO_LAYOUT)
            mb_case_expect(c, "data.partition",
                           mb_buffer_check_part((char *)data->buf + at,
                                                mb_case_payload(c, number, size), at, each) == each,
                           "the data of a partition that has arrived", "other bytes in %d of %d",
                           order[i], total);
    }
}

static void run_round(struct mb_case *c, const struct plan *p, struct data *data,
                      MPI_Request *requests, int round)
{
    bool sends = mb_case_rank(c) == SENDER;
    for (int i = 0; i < p->channels && sends; i++)
        data_fill(c, &data[i], p->layout == NO_LAYOUT ? 99 : round * p->channels + i);
    for (int i = p->channels - 1; i >= 0 && !p->together; i--)
        CALL(MPI_Start, &requests[i]);
    if (p->together)
        CALL(MPI_Startall, p->channels, requests);
    if (!sends && p->asks && round % 2 == 1 && content_size(data->content) > 0)
        expect_arrived(c, "early", requests[0], false);
    if (round % 2 == 1)
        mb_case_barrier(c);
    for (int i = p->channels - 1; i >= 0; i--) {
        if (sends)
            mark_ready(c, p, &data[i], round * p->channels + i, requests[i]);
        else if (p->asks)
            await_parts(c, p, &data[i], round * p->channels + i, requests[i]);
    }
    for (int i = 0; i < p->channels; i++) {
        MPI_Status status;
        finish(c, p->how, PERSISTENT, &requests[i], &status);
        data_expect(c, sends ? "data.send_buffer" : "data", &data[i], round * p->channels + i);
        if (!sends)
            expect_status(c, &status, SENDER, TAG, &data[i]);
    }
}

static void run_plan(struct mb_case *c, const struct plan *p)
{
    struct content content = {MB_BASIC_INT, (int64_t)p->items * p->partitions[0] * p->partitions[1],
                              p->layout == NO_LAYOUT ? 1 : 5};
    if (!mb_mpi_variant(
            c, p->asks || p->asks_after ? "MPI_Parrived" : markings[p->marking],
            "form=partitioned type=%s size=%zu shape=%d_to_%d count=%d by=%s via=%s sync=%s%s",
            p->layout == NO_LAYOUT ? "MPI_INT" : mb_layout_name(p->layout), content_size(content),
            p->partitions[SENDER], p->partitions[RECEIVER], p->channels,
            p->together ? "MPI_Startall" : "MPI_Start", markings[p->marking], p->how->name,
            p->asks_after ? " uses=inactive" : ""))
        return;
    int rank = mb_case_rank(c), partitions = p->partitions[rank];
    struct data data[MOST_CHANNELS];
    MPI_Request requests[MOST_CHANNELS];
    for (int i = 0; i < p->channels; i++) {
        data[i] = data_make(c, content, p->layout, 0);
        MPI_Count each = data[i].count / partitions;
        if (rank == SENDER)
            CALL(MPI_Psend_init, data[i].buf, partitions, each, data[i].type, RECEIVER, TAG,
                 mb_mpi_world(), MPI_INFO_NULL, &requests[i]);
        else
            CALL(MPI_Precv_init, data[i].buf, partitions, each, data[i].type, SENDER, TAG,
                 mb_mpi_world(), MPI_INFO_NULL, &requests[i]);
    }
    for (int round = 0; round < ROUNDS; round++)
        run_round(c, p, data, requests, round);
    if (rank == RECEIVER && p->asks_after)
        expect_arrived(c, "inactive", requests[0], true);
    for (int i = 0; i < p->channels; i++) {
        free_request(c, &requests[i]);
        data_free_type(c, &data[i]);
    }
}

MB_MPI_BODY(partitioned)
{
    static const int partitions[][2] = {{1, 1}, {4, 4}, {1, 6}, {6, 1},  {2, 8},
                                        {8, 2}, {3, 5}, {5, 3}, {70, 70}};
    uint64_t stream = mb_case_random(c);
    unsigned turn = draw(&stream, COMPLETING_CALLS);
    int step = mb_case_view(c)->quick ? 11 : 1;
    for (int n = 0; n < 4 * MARKINGS * (int)COUNT(partitions); n += step) {
        const int *pair = partitions[n / 4 / MARKINGS];
        struct plan p = {n / 4 % MARKINGS, {pair[0], pair[1]}, 1, NO_LAYOUT, 1, n & 2};
        p.items += (int)draw(&stream, 3) + (n & 1 ? 40000 / pair[0] / pair[1] : 0);
        p.channels = n % 5 < 2 ? MOST_CHANNELS : 1;
        p.together = n % 5 % 2 == 1;
        p.how = &completions[(turn + n + n / 8) % COMPLETING_CALLS];
        run_plan(c, &p);
    }
    for (int n = 0; n < 2 * MB_LAYOUTS; n += step) {
        struct plan p = {n % MARKINGS, {n % 2 ? 2 : 4, 4}, 1, n / 2, 1, .how = completions};
        p.items += (int)draw(&stream, 300);
        p.asks = draw(&stream, 2);
        run_plan(c, &p);
    }
    run_plan(c, &(struct plan){SINGLY, {3, 3}, 0, NO_LAYOUT, 1, .how = completions});
    run_plan(
        c, &(struct plan){SINGLY, {2, 2}, 1, NO_LAYOUT, 1, .asks_after = true, .how = completions});
    if (mb_mpi_variant(c, "MPI_Parrived", "form=partitioned shape=null"))
        expect_arrived(c, "inactive", MPI_REQUEST_NULL, true);
}

MB_MPI_BODY(partitioned_null)
{
    for (int sends = 0; sends < 2; sends++) {
        if (!mb_mpi_variant(c, sends ? "MPI_Psend_init" : "MPI_Precv_init", "form=partitioned"))
            continue;
        void *buf = mb_case_buffer(c, 2 * sizeof(int));
        MPI_Request request;
        MPI_Status status;
        if (sends)
            CALL(MPI_Psend_init, buf, 2, (MPI_Count)1, MPI_INT, MPI_PROC_NULL, TAG, mb_mpi_world(),
                 MPI_INFO_NULL, &request);
        else
            CALL(MPI_Precv_init, buf, 2, (MPI_Count)1, MPI_INT, MPI_PROC_NULL, TAG, mb_mpi_world(),
                 MPI_INFO_NULL, &request);
        CALL(MPI_Start, &request);
        if (sends)
            CALL(MPI_Pready_range, 0, 1, request);
        finish(c, &completions[0], PERSISTENT, &request, &status);
        if (!sends)
            expect_null_status(c, &status);
        mb_case_expect_untouched(c, buf, 2 * sizeof(int));
        free_request(c, &request);
    }
}
