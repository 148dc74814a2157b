/* conformance/rank/case.h on nothing but MPI, for one variant of one case. It is part of each
 * reproducer that is cut from a case's source, and of no program of ours. Its own calls are PMPI's,
 * which no planted fault reaches. */
#include "conformance/rank/standalone/subject.h"
#include "impl/util/random.h"
#include "support/memory.h"
#include <fcntl.h>
#include <mpi.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PASSED, FAILED, CANNOT_TELL };

struct guarded {
    void *bytes;
    size_t len;
    struct guarded *next;
};

/* The ranks share it if they are on one host. */
struct board {
    _Atomic unsigned steps, arrivals;
};

struct mb_case {
    struct mb_case_view view;
    uint64_t random, first_payload;
    bool was_reached, is_open, has_other_failure, is_on_one_host, is_closed;
    struct guarded *buffers;
    MPI_Comm own;
    struct board *board;
    unsigned still_barriers;
    _Atomic bool is_in_barrier;
    char doing[128];
};

static _Noreturn void quit(const struct mb_case *c, int status, const char *why)
{
    printf("%s: rank %d: %s\n", status == FAILED ? "FAIL" : "SKIP", c->view.rank, why);
    fflush(stdout);
    if (!c->is_closed) {
        poll(NULL, 0, 300); /* an abort can make the launcher drop what was just printed */
        PMPI_Abort(MPI_COMM_WORLD, status);
    }
    _exit(status);
}

void mb_memory_exhausted(void)
{
    puts("SKIP: no memory");
    exit(CANNOT_TELL);
}

void *mb_memory_or_exit(void *allocated)
{
    if (allocated == NULL)
        mb_memory_exhausted();
    return allocated;
}

void mb_case_out_of_memory(struct mb_case *c, size_t len)
{
    (void)c, (void)len;
    mb_memory_exhausted();
}

const struct mb_case_view *mb_case_view(const struct mb_case *c)
{
    return &c->view;
}

int mb_case_rank(const struct mb_case *c)
{
    return c->view.rank;
}

int mb_case_ranks(const struct mb_case *c)
{
    return c->view.ranks;
}

uint64_t mb_case_random(struct mb_case *c)
{
    return mb_random_next(&c->random);
}

uint64_t mb_case_spread(struct mb_case *c, uint64_t low, uint64_t high)
{
    return mb_spread(&c->random, low, high);
}

struct mb_payload mb_case_payload(const struct mb_case *c, uint64_t number, size_t len)
{
    return (struct mb_payload){c->first_payload + number, len};
}

void *mb_case_scratch(struct mb_case *c, size_t len)
{
    (void)c;
    return mb_memory_or_exit(calloc(1, len + 1));
}

void *mb_case_buffer(struct mb_case *c, size_t len)
{
    struct guarded *buffer = mb_case_scratch(c, sizeof *buffer);
    *buffer = (struct guarded){mb_memory_or_exit(mb_buffer_alloc(len, 0)), len, c->buffers};
    c->buffers = buffer;
    return buffer->bytes;
}

void mb_case_step(struct mb_case *c)
{
    c->board->steps++;
}

void mb_case_label_wait(struct mb_case *c, const char *check, const char *doing)
{
    (void)check;
    snprintf(c->doing, sizeof c->doing, "%s", doing);
    mb_case_step(c);
}

void mb_case_label(struct mb_case *c, const char *doing)
{
    mb_case_label_wait(c, "", doing);
}

void mb_case_spin(struct mb_case *c, struct mb_spin *spin)
{
    if (spin->polls++ == 0)
        snprintf(c->doing, sizeof c->doing, "waiting for %s", spin->what);
    sched_yield();
}

void mb_case_allgather(struct mb_case *c, const void *mine, size_t len, void *all)
{
    MPI_Request request;
    c->is_in_barrier = true;
    PMPI_Iallgather(mine, (int)len, MPI_BYTE, all, (int)len, MPI_BYTE, c->own, &request);
    for (int done = 0; PMPI_Test(&request, &done, MPI_STATUS_IGNORE), !done;)
        sched_yield();
    mb_case_step(c);
    c->is_in_barrier = false;
}

uint64_t mb_case_greatest(struct mb_case *c, uint64_t mine)
{
    uint64_t *all = mb_case_scratch(c, c->view.ranks * sizeof *all);
    mb_case_allgather(c, &mine, sizeof mine, all);
    for (int rank = 0; rank < c->view.ranks; rank++)
        mine = all[rank] > mine ? all[rank] : mine;
    free(all);
    return mine;
}

uint64_t mb_case_least(struct mb_case *c, uint64_t mine)
{
    return ~mb_case_greatest(c, ~mine);
}

void mb_case_barrier(struct mb_case *c)
{
    mb_case_greatest(c, 0);
}

/* A barrier that makes no MPI call. */
void mb_case_barrier_still(struct mb_case *c)
{
    if (!c->is_on_one_host)
        quit(c, CANNOT_TELL, "this program needs its ranks on one host");
    c->is_in_barrier = true;
    c->still_barriers++;
    for (c->board->arrivals++; c->board->arrivals < c->still_barriers * c->view.ranks;)
        usleep(100);
    mb_case_step(c);
    c->is_in_barrier = false;
}

void mb_case_linger(struct mb_case *c, uint64_t ns)
{
    int found;
    for (double end = PMPI_Wtime() + (double)ns / 1e9; PMPI_Wtime() < end; sched_yield()) {
        PMPI_Iprobe(MPI_ANY_SOURCE, 0, c->own, &found, MPI_STATUS_IGNORE);
        mb_case_step(c);
    }
}

bool mb_case_expect(struct mb_case *c, const char *check, bool holds, const char *expected,
                    const char *seen, ...)
{
    if (holds)
        return true;
    char text[1024];
    int used = snprintf(text, sizeof text, "%.100s: expected %.400s; seen ", check, expected);
    va_list args;
    va_start(args, seen);
    vsnprintf(text + used, sizeof text - used, seen, args);
    va_end(args);
    if (strcmp(check, mb_subject.check) == 0)
        quit(c, FAILED, text);
    printf("rank %d: another check: %s\n", c->view.rank, text);
    fflush(stdout);
    c->has_other_failure = true;
    return false;
}

bool mb_case_expect_equal(struct mb_case *c, const char *check, const char *what, uint64_t seen,
                          uint64_t expected)
{
    char wanted[256];
    snprintf(wanted, sizeof wanted, "%s %lld", what, (long long)expected);
    return mb_case_expect(c, check, seen == expected, wanted, "%lld", (long long)seen);
}

bool mb_case_expect_bytes(struct mb_case *c, const void *buf, size_t len, struct mb_payload sent)
{
    size_t at = mb_buffer_check(buf, sent, len);
    bool unwritten = mb_buffer_check_value((const char *)buf + at, MB_POISON, len - at) == len - at;
    return mb_case_expect(c, unwritten ? "data.unwritten" : "data", at == len,
                          "the bytes that were sent", "a wrong value at byte %zu of %zu", at, len);
}

bool mb_case_expect_untouched(struct mb_case *c, const void *buf, size_t len)
{
    size_t at = mb_buffer_check_value(buf, MB_POISON, len);
    return mb_case_expect(c, MB_CHECK_OVERRUN, at == len, "untouched memory",
                          "a write at byte %zu of those %zu", at, len);
}

/* Another rank may be about to report the failure. */
void mb_case_require(struct mb_case *c, bool holds)
{
    if (holds)
        return;
    if (!c->is_closed)
        mb_case_linger(c, 500000000);
    quit(c, CANNOT_TELL, "the variant was given up");
}

void mb_case_skip(struct mb_case *c, const char *format, ...)
{
    char text[512];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    if (c->is_open)
        quit(c, CANNOT_TELL, text);
}

void mb_case_rule(struct mb_case *c, const char *id)
{
    (void)c, (void)id;
}

void mb_case_required_checks_done(struct mb_case *c)
{
    (void)c;
}

void mb_case_note_number(struct mb_case *c, const char *name, int64_t number)
{
    printf("rank %d: %s = %lld\n", c->view.rank, name, (long long)number);
}

void mb_case_note_flag(struct mb_case *c, const char *name, bool flag)
{
    mb_case_note_number(c, name, flag);
}

void mb_case_close(struct mb_case *c)
{
    if (!c->is_closed)
        PMPI_Finalize();
    c->is_closed = true;
}

static void seed_variant(struct mb_case *c, const char *variant)
{
    c->random = mb_random_fold(mb_random_fold(mb_subject.seed, mb_subject.name), variant);
    c->first_payload = mb_case_random(c);
    /* The suite now draws a skew, a tag, and three times in four a context. */
    for (int i = 0; i < 3; i++)
        mb_case_random(c);
    if (mb_case_random(c) % 4 != 0)
        mb_case_spread(c, 0, 1);
}

static void finish_variant(struct mb_case *c)
{
    if (!c->is_closed)
        mb_case_barrier(c);
    for (const struct guarded *buffer = c->buffers; buffer != NULL; buffer = buffer->next)
        mb_case_expect(c, MB_CHECK_OVERRUN, mb_buffer_guards_intact(buffer->bytes, buffer->len),
                       "intact guard bytes", "a write outside a buffer of %zu bytes", buffer->len);
}

/* Only the variant that failed is run. */
bool mb_case_variant(struct mb_case *c, const char *format, ...)
{
    char variant[256];
    va_list args;
    va_start(args, format);
    vsnprintf(variant, sizeof variant, format, args);
    va_end(args);
    if (c->is_open)
        finish_variant(c);
    size_t len = strlen(mb_subject.variant);
    c->is_open = strncmp(variant, mb_subject.variant, len) == 0 &&
                 variant[len + strspn(variant + len, " ")] == '\0';
    c->was_reached |= c->is_open;
    if (c->is_open)
        seed_variant(c, variant);
    mb_case_step(c);
    return c->is_open;
}

/* The ranks that wait in a barrier give the one that is stuck time to say so. */
static void *watch_for_hang(void *context)
{
    struct mb_case *c = context;
    unsigned steps = 0, idle = 0;
    while (idle < (c->is_in_barrier ? 20 : 10) * c->view.timeout) {
        usleep(100000);
        idle = steps == c->board->steps ? idle + 1 : 0;
        steps = c->board->steps;
    }
    printf("%s: rank %d: no step for %g s (%s)\n", mb_subject.hangs ? "FAIL" : "SKIP", c->view.rank,
           c->view.timeout, c->is_in_barrier ? "in a barrier" : c->doing);
    fflush(stdout);
    _exit(mb_subject.hangs ? FAILED : CANNOT_TELL);
}

static void share_board(struct mb_case *c)
{
    char path[] = "/dev/shm/reproducer-XXXXXX";
    int fd = c->view.rank == 0 ? mkstemp(path) : -1;
    PMPI_Bcast(path, sizeof path, MPI_BYTE, 0, c->own);
    if (c->view.rank != 0)
        fd = open(path, O_RDWR);
    void *shared = MAP_FAILED;
    if (fd >= 0 && ftruncate(fd, sizeof *c->board) == 0)
        shared = mmap(NULL, sizeof *c->board, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    c->board = shared != MAP_FAILED ? shared : mb_case_scratch(c, sizeof *c->board);
    c->is_on_one_host = mb_case_least(c, shared != MAP_FAILED);
    if (c->view.rank == 0)
        unlink(path);
}

int main(void)
{
    static struct mb_case c;
    c.view = mb_subject.view;
    int ranks, level = MPI_THREAD_SINGLE;
    if (mb_subject.threads)
        PMPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
    else
        PMPI_Init(NULL, NULL);
    PMPI_Comm_rank(MPI_COMM_WORLD, &c.view.rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (ranks != c.view.ranks || (mb_subject.threads && level < MPI_THREAD_MULTIPLE))
        quit(&c, CANNOT_TELL, "the wrong number of ranks, or too low a level of threads");
    PMPI_Comm_dup(MPI_COMM_WORLD, &c.own);
    PMPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    PMPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    share_board(&c);
    pthread_t watcher;
    pthread_create(&watcher, NULL, watch_for_hang, &c);

    seed_variant(&c, "");
    mb_subject.body(&c);
    finish_variant(&c);
    if (!c.was_reached && *mb_subject.variant != '\0')
        quit(&c, CANNOT_TELL, "the case has no such variant here");
    if (c.is_closed ? c.has_other_failure : mb_case_greatest(&c, c.has_other_failure))
        quit(&c, CANNOT_TELL, "only other checks failed");
    mb_case_close(&c);
    if (c.view.rank == 0)
        puts("PASS");
    return PASSED;
}
