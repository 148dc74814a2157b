#!/bin/bash
# A crash or a hang shows where each rank was.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
cd "$scratch"
command -v jq >/dev/null || skip "jq is not installed"
grep -q 'HAVE_LIBDW=1' "$top_builddir/Makefile" || skip "matchbench was configured without libdw"

# expect_frame RANK PATTERN
expect_frame() {
    jq -r ".stacks[]? | select(.rank == $1) | .frames[]" "$dir/results.jsonl" >frames
    grep -Eq -- "$2" frames || fail "rank $1 has no frame like $2: $(cat frames)"
}

dir=crash
expect_exit 1 "$MATCHBENCH" certify shm --quick --only close/ends_cleanly --plant close/crashes \
    --out $dir
expect_frame 0 '^libmatchbench\.so.*\(mb_close\+0x|\(mb_rank_main\+'
expect_frame 1 '^matchbench-rank\(crash_at_close\+0x'

# Each rank gets a thread that is stuck and one that is idle, and ptrace is refused on demand.
cat >extra.c <<'END'
#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *stuck_thread(void *unused)
{
    for (;;)
        pause();
}

static void *idle_thread(void *unused)
{
    for (;;)
        poll(NULL, 0, -1);
}

__attribute__((constructor)) static void start(int argc, char **argv)
{
    pthread_t thread;
    if (argc > 3 && strcmp(argv[1], "rank") == 0) {
        pthread_create(&thread, NULL, stuck_thread, NULL);
        pthread_create(&thread, NULL, idle_thread, NULL);
    }
}

long ptrace(int request, int pid, void *address, void *data)
{
    long (*real)(int, int, void *, void *) = dlsym(RTLD_NEXT, "ptrace");
    return getenv("REFUSE") ? (errno = EPERM, -1) : real(request, pid, address, data);
}
END
$CC -shared -fPIC -D_GNU_SOURCE -pthread -o extra.so extra.c -ldl
hang=(LD_PRELOAD="$scratch/extra.so" "$MATCHBENCH" certify shm --quick --timeout 0.5
    --only 'cancel/open_receive*' --plant queues/cancelled_open_receive_stays)

dir=refused
expect_exit 1 env REFUSE=1 "${hang[@]}" --out $dir
expect_frame 0 '^\(no stack: this host refuses ptrace\)$'

dir=hang
expect_exit 1 env "${hang[@]}" --out $dir
! grep -q 'refuses ptrace' $dir/results.jsonl || skip "this host refuses ptrace"
for rank in 0 1; do
    expect_frame $rank '^matchbench-rank\(task_run_case\+0x'
    expect_frame $rank '^extra\.so\(stuck_thread\+0x'
    ! grep idle_thread frames || fail "an idle thread is shown"
done
