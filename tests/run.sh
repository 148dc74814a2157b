#!/bin/bash
# `matchbench run`, and the same application under a PMIx launcher.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
application=$top_builddir/tests/application

expect_exit 0 "$application"
expect_output '^rank 0 of 1 '

expect_exit 0 "$MATCHBENCH" run -n 64 "$application" reopen
[ "$(sort -u "$scratch/out" | grep -c ' of 64 on host 0$')" = 64 ] || fail "not 64 distinct ranks"

# shellcheck disable=SC2016
expect_exit 0 "$MATCHBENCH" run -n 3 --target tcp bash -c \
    'echo "$MB_TARGET $1 ${MATCHBENCH_RUN#*,} <$(cat)>"' bash --help <<<typed
expect_output '^tcp --help 0,3 <typed>$'
expect_output '^tcp --help 2,3 <>$'

if [ "$(nproc)" -gt 1 ] && [ "$(lscpu -p=core | grep -v '#' | sort -u | wc -l)" = "$(nproc)" ]; then
    expect_exit 0 "$MATCHBENCH" run -n 2 grep Cpus_allowed_list /proc/self/status
    [ "$(sort -u "$scratch/out" | grep -c ':.[0-9]*$')" = 2 ] || fail "not bound to two cores"
    # A job that starts beside another takes a free core, or none. Each rank here starts the next
    # job with all the processors again.
    all=$(sed -n 's/^Cpus_allowed_list:.//p' /proc/self/status)
    # shellcheck disable=SC2016
    beside=("$MATCHBENCH" run -n 1 sh -c 'grep Cpus_allowed_list /proc/self/status
        taskset -c "$0" "$@"' "$all" "$MATCHBENCH" run)
    expect_exit 0 "${beside[@]}" -n 1 grep Cpus_allowed_list /proc/self/status
    [ "$(sort -u "$scratch/out" | grep -c ':.[0-9]*$')" = 2 ] || fail "two jobs share a core"
    expect_exit 0 "${beside[@]}" -n "$(nproc)" grep Cpus_allowed_list /proc/self/status
    [ "$(grep -c ":.$all$" "$scratch/out")" = "$(nproc)" ] || fail "bound with too few free cores"
fi

expect_exit 7 "$MATCHBENCH" run -n 3 "$application" fail
expect_output 'rank 1 of .* exited with status 7; ending the job'

# shellcheck disable=SC2016
expect_exit 137 "$MATCHBENCH" run -n 2 bash -c \
    'trap "" TERM; [[ $MATCHBENCH_RUN == *,0,2 ]] || kill -9 $$; sleep 600'
expect_output 'rank 1 of bash was killed by SIGKILL'

# shellcheck disable=SC2016
expect_exit 3 "$MATCHBENCH" run -n 2 bash -c '[[ $MATCHBENCH_RUN == *,0,2 ]] || exec "$0"' \
    "$application"
expect_output 'rank 0 of bash exited while the others were opening'

PMI_SIZE=2 expect_exit 1 "$application"
expect_output 'offers no PMIx'

if [ -e "$top_builddir/mb_pmix.la" ] && command -v mpirun.openmpi >/dev/null; then
    mpirun=(env TMPDIR="$scratch" mpirun.openmpi --allow-run-as-root --oversubscribe
        --mca oob_tcp_if_include lo -n 3)
    expect_exit 0 "${mpirun[@]}" "$application" reopen
    expect_output '^rank 2 of 3 '
    expect_exit 7 "${mpirun[@]}" "$application" fail
fi
