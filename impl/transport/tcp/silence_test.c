/* A cut network against a rank that makes no calls, in a network namespace of the test's own. */
#include "impl/transport/tcp/rig_fixture.h"
#include <net/if.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static void set_loopback(short flags)
{
    struct ifreq request = {.ifr_name = "lo", .ifr_flags = flags};
    int fd = socket(AF_INET, SOCK_DGRAM, 0);
    ck_assert_int_eq(ioctl(fd, SIOCSIFFLAGS, &request), 0);
    close(fd);
}

static void open_job(void)
{
    setenv("MB_TCP_TIMEOUT", "3", 1);
    set_loopback(IFF_UP);
    rig_open();
    rig_fill(0, 1);
    mb_tcp_ops.watch(rig[0].link, 2);
}

/* Rank 0 waits for rank 2 on an idle connection, and for rank 1 on a full one. */
START_TEST(ranks_that_make_no_calls_are_not_lost)
{
    uint64_t end = mb_clock_ns() + 7 * MB_SECOND;
    RIG_UNTIL(1U << 0, mb_clock_ns() > end);
    ck_assert_str_eq(rig[0].lost[1], "");
    ck_assert_str_eq(rig[0].lost[2], "");
    RIG_UNTIL(RIG_ALL, rig[1].got[0] == rig[0].sent[1]);
}
END_TEST

START_TEST(ranks_that_are_cut_off_are_lost)
{
    RIG_UNTIL(1U << 0, mb_tcp_unacked(rig[0].link->peers[2].out) == 0);
    set_loopback(0);
    uint64_t start = mb_clock_ns();
    RIG_UNTIL(1U << 0, rig[0].lost[1][0] != '\0' && rig[0].lost[2][0] != '\0');
    ck_assert_uint_lt(mb_clock_ns() - start, 10 * MB_SECOND);
    ck_assert_ptr_nonnull(strstr(rig[0].lost[1], "no answer from its host for 3 s"));
    ck_assert_ptr_nonnull(strstr(rig[0].lost[2], "no answer from its host for 3 s"));
    set_loopback(IFF_UP);
}
END_TEST

int main(void)
{
    const TTest *const tests[] = {ranks_that_make_no_calls_are_not_lost,
                                  ranks_that_are_cut_off_are_lost, NULL};
    if (unshare(CLONE_NEWNET) != 0 && unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0) {
        printf("SKIP: no network namespace can be made: %s\n", strerror(errno));
        return 77;
    }
    return mb_unit_run("tcp silence", open_job, rig_close, tests);
}
