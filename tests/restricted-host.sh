#!/bin/bash
# The supervisor on one core, with few open files, as another user, and beside another run.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
cd "$scratch"
certify=("$MATCHBENCH" certify shm --quick --only 'senders,order/equal*')

cpu=$(sed -n 's/^Cpus_allowed_list:.*\b\([0-9]\+\)$/\1/p' /proc/self/status)
expect_exit 0 taskset -c "$cpu" "${certify[@]}" --out one-core
[ "$(grep -o '"processor":"[^"]*"' one-core/results.jsonl | sort -u)" = "\"processor\":\"$cpu\"" ] ||
    fail "a rank ran outside the allowed processor $cpu"

expect_exit 0 prlimit --nofile=20:200 "${certify[@]}" --out soft-limit
expect_exit 3 prlimit --nofile=20 "${certify[@]}" --out hard-limit
expect_output 'limit on open files is 20.*ulimit -n'
expect_exit 3 prlimit --nofile=20 "$MATCHBENCH" run -n 30 true
expect_output 'limit on open files is 20.*ulimit -n'

expect_exit 3 "${certify[@]}" --launcher 'echo no such partition >&2; false {n}' --out no-launch
expect_output 'launcher exited with status 1.*no such partition'
MB_LAUNCH_TIMEOUT=1 expect_exit 3 "${certify[@]}" --launcher 'sleep 6{n}0; true' --out slow-launch
expect_output 'took longer than MB_LAUNCH_TIMEOUT'

# Both runs compile the MPI adapter into one empty cache.
if "$MATCHBENCH" info | grep -Eq '^  mpi:mpich +found'; then
    certify=("$MATCHBENCH" certify shm mpi:mpich --quick --only 'order/equal*')
fi
export MB_CACHE="$scratch/it's a \$(cache)"
"${certify[@]}" --out first >first.out 2>&1 &
expect_exit 0 "${certify[@]}" --out second
wait $! || fail "the run beside it failed: $(cat first.out)"
[ -z "$(find "$MB_CACHE" -mindepth 1 ! -name 'mpi-*.so' 2>/dev/null)" ] || fail "litter in the cache"

nobody=(setpriv --reuid=65534 --regid=65534 --clear-groups env -u MB_CACHE HOME=/nonexistent
    TMPDIR="$scratch/public")
chmod 755 "$scratch"
mkdir -m 1777 public
if [ "$(id -u)" = 0 ] && "${nobody[@]}" test -r "$top_srcdir/Makefile.am" -a -x "$MATCHBENCH" \
    -a -w "$scratch/public"; then
    expect_exit 0 "${nobody[@]}" "${certify[@]}" --out public/results
fi
