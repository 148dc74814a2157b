/* Queue pairs exist only between ranks that talk, as the kernel counts them. tests/verbs-guest.sh
 * runs this with one rank for each role. They signal by files in the working folder, so that all
 * but the caller can stay out of the library. */
#include "impl/util/clock.h"
#include <matchbench/rma.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum role { CALLER, OWNER, RECEIVER, QUIET, CLOSED, STARVED, ROLES };
enum { TO_ITSELF = 1, WORD = 41 };

static mb_ep *ep;
static int rank = -1;

#define CHECK(condition) check(condition, #condition, __LINE__)

static void check(bool holds, const char *condition, int line)
{
    if (holds)
        return;
    fprintf(stderr, "rank %d, line %d: not %s; the last error is '%s'\n", rank, line, condition,
            mb_last_error());
    exit(EXIT_FAILURE);
}

static int queue_pairs(void)
{
    char line[512];
    char owner[32];
    int count = 0;
    snprintf(owner, sizeof owner, " pid %d ", (int)getpid());
    FILE *list = popen("rdma resource show qp", "r"); // NOLINT(cert-env33-c)
    CHECK(list != NULL);
    while (fgets(line, sizeof line, list) != NULL)
        count += strstr(line, owner) != NULL;
    CHECK(pclose(list) == 0);
    return count;
}

static void post(const char *name, const void *data, size_t len)
{
    char draft[32];
    snprintf(draft, sizeof draft, "%s.draft", name);
    FILE *file = fopen(draft, "w");
    CHECK(file != NULL && fwrite(data, 1, len, file) == len && fclose(file) == 0);
    CHECK(rename(draft, name) == 0);
}

static void await(const char *name, void *data, size_t len)
{
    FILE *file = NULL;
    while ((file = fopen(name, "r")) == NULL)
        mb_clock_sleep(10 * MB_MS);
    CHECK(fread(data, 1, len, file) == len);
    fclose(file);
}

static void announce(const char *name)
{
    post(name, "", 1);
}

static void await_word(const char *name)
{
    await(name, &(char){0}, 1);
}

static mb_status send_to(enum role role)
{
    return mb_send_wait(ep, mb_key_of(0, (int)role, 0), &(int){WORD}, sizeof(int));
}

static void add_to_the_window(void)
{
    struct mb_window_key key;
    mb_remote *remote = NULL;
    mb_counter *counter = NULL;
    uint64_t before = 0;
    await("key", &key, sizeof key);
    CHECK(mb_remote_open(ep, OWNER, &key, &remote) == MB_OK && mb_counter_open(&counter) == MB_OK);
    CHECK(mb_fetch_add(ep, remote, 0, 1, &before, counter) == MB_OK);
    CHECK(mb_counter_wait(ep, counter, 1) == MB_OK && before == WORD);
    mb_counter_close(counter);
    mb_remote_close(ep, remote);
}

static void call(void)
{
    add_to_the_window();
    await_word("receiver");
    CHECK(send_to(RECEIVER) == MB_OK);
    CHECK(queue_pairs() == TO_ITSELF + 2);

    await_word("closed");
    CHECK(send_to(CLOSED) == MB_ERR_PEER && strstr(mb_last_error(), "closed or died") != NULL);
    await_word("starved");
    CHECK(send_to(STARVED) == MB_ERR_PEER && strstr(mb_last_error(), "ulimit -l") != NULL);
    CHECK(queue_pairs() == TO_ITSELF + 2);
    announce("called");
}

static void own_a_window(void)
{
    static volatile uint64_t word = WORD;
    struct mb_window_key key;
    mb_window *window = NULL;
    CHECK(mb_window_open_direct(ep, (void *)&word, sizeof word, 0, &key, &window) == MB_OK);
    post("key", &key, sizeof key);
    await_word("called");
    CHECK(word == WORD + 1);
    mb_window_close(ep, window);
}

/* The sender has closed before this rank's first call. */
static void receive(void)
{
    int word = 0;
    announce("receiver");
    await_word("ended");
    CHECK(mb_recv_wait(ep, mb_key_of(0, CALLER, 0), &word, sizeof word, NULL) == MB_OK);
    CHECK(word == WORD);
}

int main(void)
{
    CHECK(mb_open(NULL, &ep) == MB_OK && mb_ep_ranks(ep) == ROLES);
    rank = mb_ep_rank(ep);
    CHECK(queue_pairs() == TO_ITSELF);
    switch (rank) {
    case CALLER: call(); break;
    case OWNER: own_a_window(); break;
    case RECEIVER: receive(); break;
    case STARVED:
        CHECK(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){1, 1}) == 0);
        announce("starved");
        await_word("called");
        break;
    case QUIET:
        await_word("called");
        CHECK(queue_pairs() == TO_ITSELF);
        break;
    default: break;
    }
    mb_close(ep);
    CHECK(queue_pairs() == 0);
    if (rank == CLOSED || rank == CALLER)
        announce(rank == CLOSED ? "closed" : "ended");
    if (rank == CALLER)
        printf("ok: %d ranks\n", ROLES);
    return EXIT_SUCCESS;
}
