/* Starting threads, and reporting what they find. */
#include "conformance/cases/mpi/site/thread/team.h"
#include <sched.h>
#include <semaphore.h>

struct team {
    struct mb_case *c;
    work_fn *work;
    pthread_barrier_t barrier;
    sem_t news; /* a thread has ended or given up, or the first check has failed */
    atomic_int running;
    atomic_bool given_up;
    atomic_long passed;

    pthread_mutex_t lock; /* for the rest, and for what the case allocates */
    const char *check, *what;
    int64_t seen, expected;
};

int scaled(struct mb_case *c, int rounds)
{
    const struct mb_case_view *view = mb_case_view(c);
    return view->thorough ? 8 * rounds : view->quick ? rounds / 8 + 2 : rounds;
}

int rounds_of(const struct worker *w, int rounds)
{
    return scaled(w->team->c, rounds);
}

void meet(struct worker *w)
{
    pthread_barrier_wait(&w->team->barrier);
}

void step(struct worker *w)
{
    mb_case_step(w->team->c);
}

bool expect(struct worker *w, const char *check, const char *what, int64_t seen, int64_t expected)
{
    struct team *team = w->team;
    if (seen == expected) {
        atomic_fetch_add_explicit(&team->passed, 1, memory_order_relaxed);
        return true;
    }
    pthread_mutex_lock(&team->lock);
    if (team->check == NULL) {
        team->check = check;
        team->what = what;
        team->seen = seen;
        team->expected = expected;
        sem_post(&team->news);
    }
    pthread_mutex_unlock(&team->lock);
    return false;
}

void require(struct worker *w, bool holds)
{
    if (holds)
        return;
    w->team->given_up = true;
    sem_post(&w->team->news);
    pthread_exit(NULL);
}

void check_code(struct worker *w, const char *check, int code)
{
    if (code == MPI_SUCCESS)
        return;
    int class = MPI_ERR_UNKNOWN;
    MPI_Error_class(code, &class);
    expect(w, check, "error class", class != MPI_SUCCESS ? class : code, MPI_SUCCESS);
    require(w, false);
}

void await(struct worker *w, MPI_Request *request, MPI_Status *status)
{
    for (int done = 0; ASK(MPI_Test, request, &done, status), !done;)
        sched_yield();
    step(w);
}

struct mb_payload message(const struct worker *w, int number)
{
    uint64_t bits = (w->seed + number) * 0x9e3779b97f4a7c15U >> 32;
    return (struct mb_payload){w->seed + number, 1 + bits / 8 % (bits % 8 == 0 ? LONGEST : 300)};
}

void expect_message(struct worker *w, const void *buf, const MPI_Status *status, int number)
{
    struct mb_payload sent = message(w, number);
    int count = -1;
    ASK(MPI_Get_count, status, MPI_BYTE, &count);
    expect(w, "status", "count", count, (int64_t)sent.len);
    expect(w, "data", "right bytes:", (int64_t)mb_buffer_check(buf, sent, sent.len),
           (int64_t)sent.len);
}

void *buffer_of(struct worker *w, size_t len)
{
    pthread_mutex_lock(&w->team->lock);
    void *buf = mb_case_buffer(w->team->c, len);
    pthread_mutex_unlock(&w->team->lock);
    return buf;
}

static void *run_worker(void *arg)
{
    struct worker *w = arg;
    meet(w);
    w->team->work(w);
    w->team->running--;
    sem_post(&w->team->news);
    return NULL;
}

/* A failure is reported as soon as it is found, since a hang may follow. */
static void watch(struct mb_case *c, struct team *team)
{
    for (bool reported = false, ended = false; !ended;) {
        sem_wait(&team->news);
        ended = team->running == 0;
        bool given_up = team->given_up;
        pthread_mutex_lock(&team->lock);
        if (team->check != NULL && !reported)
            mb_case_expect_equal(c, team->check, team->what, team->seen, team->expected);
        reported = team->check != NULL;
        pthread_mutex_unlock(&team->lock);
        mb_case_require(c, !given_up);
    }
}

void run_team(struct mb_case *c, work_fn *work, void *shared, bool own_comms)
{
    struct team team = {
        .c = c, .work = work, .running = THREADS, .lock = PTHREAD_MUTEX_INITIALIZER};
    struct worker workers[THREADS];
    pthread_t threads[THREADS];
    uint64_t seed = mb_case_random(c);
    int rank = mb_case_rank(c);
    pthread_barrier_init(&team.barrier, NULL, THREADS);
    sem_init(&team.news, 0, 0);
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (struct worker){&team, i, rank, !rank, mb_mpi_world(), shared, seed};
        if (own_comms)
            CALL(MPI_Comm_dup, mb_mpi_world(), &workers[i].comm);
    }
    mb_case_label_wait(c, "threads", "waiting for its threads");
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, run_worker, &workers[i]) != 0)
            mb_case_out_of_memory(c, 0);
    watch(c, &team);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < THREADS && own_comms; i++)
        CALL(MPI_Comm_free, &workers[i].comm);
    /* Have the checks that held counted. */
    for (long i = 0; i < team.passed; i++)
        mb_case_expect_equal(c, "threads", "", 0, 0);
    pthread_barrier_destroy(&team.barrier);
    sem_destroy(&team.news);
}
