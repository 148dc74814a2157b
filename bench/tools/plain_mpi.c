/* Latency and bandwidth from plain MPI loops, to show that matchbench costs a library nothing.
 * It shares no code with matchbench. It prints one round of records for two ranks on one host.
 *
 *   mpicc -O2 plain_mpi.c -o loop
 *   mpiexec -n 2 -bind-to core ./loop 8 4096 1048576 */
#include <mpi.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SLICES = 5, MOST_WINDOW = 64, WINDOW_BYTES = 16 << 20 };
enum { LINE = 64, LINES = 31, LINE_SPACING = 4288, TRIPS = 31, PACE_TURNS = 4096 };
#define SLICE_SECONDS 0.001
#define WARM_SECONDS 0.012

static int rank;
static char *lines;

struct test {
    char *out;
    char *in; /* a buffer for each receive of a window, stride apart */
    size_t stride;
    int bytes;
    int window;
};

static int by_value(const void *a, const void *b)
{
    double x = *(const double *)a;
    double y = *(const double *)b;
    return (x > y) - (x < y);
}

static double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, by_value);
    return values[count / 2];
}

static void bounce(atomic_long *line, long ping)
{
    if (rank == 0)
        atomic_store_explicit(line, ping, memory_order_relaxed);
    while (atomic_load_explicit(line, memory_order_relaxed) != ping + (rank == 0))
        continue;
    if (rank == 1)
        atomic_store_explicit(line, ping + 1, memory_order_relaxed);
}

/* One-way nanoseconds for a bare cache line. */
static double measure_floor(void)
{
    static long ping = -1;
    double times[LINES];
    MPI_Barrier(MPI_COMM_WORLD);
    for (size_t i = 0; i < LINES; i++) {
        atomic_long *line = (atomic_long *)(void *)(lines + i * LINE_SPACING);
        bounce(line, ping += 2);
        double start = MPI_Wtime();
        for (int trip = 0; trip < TRIPS; trip++)
            bounce(line, ping += 2);
        times[i] = 1e9 * (MPI_Wtime() - start) / (2 * TRIPS);
    }
    return median(times, LINES);
}

/* Nanoseconds on this rank for the work of matchbench's pace, which shows a busy core. */
static double measure_pace(void)
{
    double times[SLICES];
    for (size_t i = 0; i < SLICES; i++) {
        unsigned long a = 0, b = 0, c = 0, d = 0;
        double start = MPI_Wtime();
        for (unsigned long turn = 0; turn < PACE_TURNS; turn++) {
            a += turn, b += turn, c += turn, d += turn;
            __asm__ volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d));
            a ^= turn, b ^= turn, c ^= turn, d ^= turn;
            __asm__ volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d));
        }
        times[i] = 1e9 * (MPI_Wtime() - start);
    }
    return median(times, SLICES);
}

static void ping_pong(const struct test *test, long count)
{
    for (long i = 0; i < count; i++) {
        if (rank == 0)
            MPI_Send(test->out, test->bytes, MPI_BYTE, 1, 1, MPI_COMM_WORLD);
        MPI_Recv(test->in, test->bytes, MPI_BYTE, 1 - rank, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (rank == 1)
            MPI_Send(test->out, test->bytes, MPI_BYTE, 0, 1, MPI_COMM_WORLD);
    }
}

static void stream(const struct test *test, long count)
{
    MPI_Request requests[MOST_WINDOW];
    /* Through a variable, since GCC takes MPICH's constant for an array with no room. */
    MPI_Status *volatile statuses = MPI_STATUSES_IGNORE;
    for (long i = 0; i < count; i++) {
        for (int k = 0; k < test->window; k++) {
            if (rank == 0)
                MPI_Isend(test->out, test->bytes, MPI_BYTE, 1, 1, MPI_COMM_WORLD, &requests[k]);
            else
                MPI_Irecv(test->in + (size_t)k * test->stride, test->bytes, MPI_BYTE, 0, 1,
                          MPI_COMM_WORLD, &requests[k]);
        }
        MPI_Waitall(test->window, requests, statuses);
        if (rank == 0)
            MPI_Recv(NULL, 0, MPI_BYTE, 1, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        else
            MPI_Send(NULL, 0, MPI_BYTE, 0, 2, MPI_COMM_WORLD);
    }
}

static void warm_up(void (*loop)(const struct test *, long), const struct test *test)
{
    double start = MPI_Wtime();
    for (int warm = 0; !warm; MPI_Bcast(&warm, 1, MPI_INT, 0, MPI_COMM_WORLD)) {
        loop(test, 8);
        warm = MPI_Wtime() - start >= WARM_SECONDS;
    }
}

/* Seconds for one iteration. The count doubles until the median slice is long enough. */
static double time_loop(void (*loop)(const struct test *, long), const struct test *test)
{
    warm_up(loop, test);
    for (long count = 1;; count *= 2) {
        double times[SLICES];
        for (size_t i = 0; i < SLICES; i++) {
            double start = MPI_Wtime();
            loop(test, count);
            times[i] = MPI_Wtime() - start;
        }
        double slice = median(times, SLICES);
        MPI_Bcast(&slice, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
        if (slice >= 0.9 * SLICE_SECONDS)
            return slice / (double)count;
    }
}

static char *new_buffer(size_t bytes)
{
    char *buffer = aligned_alloc(4096, (bytes / 4096 + 1) * 4096);
    if (buffer == NULL) {
        MPI_Abort(MPI_COMM_WORLD, 1);
        exit(1);
    }
    return memset(buffer, 1, bytes);
}

static void measure(int bytes, int streams)
{
    int window = WINDOW_BYTES / bytes;
    window = window > MOST_WINDOW ? MOST_WINDOW : window < 1 ? 1 : window;
    size_t stride = ((size_t)bytes + LINE - 1) / LINE * LINE;
    struct test test = {new_buffer(stride), new_buffer(streams ? (size_t)window * stride : stride),
                        stride, bytes, window};
    double before = measure_floor();
    double pace = measure_pace();
    double seconds = time_loop(streams ? stream : ping_pong, &test);
    pace = (pace + measure_pace()) / 2;
    double after = measure_floor();
    double paces[2];
    MPI_Gather(&pace, 1, MPI_DOUBLE, paces, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    double value = streams ? (double)bytes * window / seconds : 1e9 * seconds / 2;
    if (rank == 0)
        printf("{\"type\": \"measure\", \"target\": \"plain\", \"bench\": \"%s\", \"params\": "
               "{\"bytes\": %d, \"buffers\": \"reused\"}, \"unit\": \"%s\", \"median\": %f, "
               "\"samples\": [%f], \"floor\": %f, \"floors\": [[%f, %f]], "
               "\"paces\": [[%f, %f]]}\n",
               streams ? "bandwidth" : "latency", bytes, streams ? "B/s" : "ns", value, value,
               (before + after) / 2, before, after, paces[0], paces[1]);
    free(test.out);
    free(test.in);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win shared;
    MPI_Aint size = (MPI_Aint)LINES * LINE_SPACING;
    int unit;
    MPI_Win_allocate_shared(rank == 0 ? size : 0, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &lines,
                            &shared);
    MPI_Win_shared_query(shared, 0, &size, &unit, &lines);
    if (rank == 0) {
        memset(lines, 0, (size_t)size);
        puts("{\"type\": \"run\", \"format\": 1}");
    }
    for (int streams = 0; streams <= 1; streams++) {
        for (int i = 1; i < argc; i++) {
            int bytes = (int)strtol(argv[i], NULL, 10);
            if (bytes > 0)
                measure(bytes, streams);
        }
    }
    if (rank == 0)
        puts("{\"type\": \"end\"}");
    MPI_Win_free(&shared);
    MPI_Finalize();
    return 0;
}
