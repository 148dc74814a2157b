#!/bin/bash
# With --device, bench gives a figure only for traffic that the counters show on that device.
# shellcheck source=tests/bench-common.sh
. "${top_srcdir:?}/tests/bench-common.sh"

bench 3 --rounds 2 "${small[@]}" --device lo shm tcp
expect_measures 1 '"target":"shm"' '"median":null' 'not shown to take lo'
expect_measures 1 '"target":"tcp"' "$measured"
grep -q '"type":"traffic".*"crossed":true' "$records" || fail "no record holds the counters"

# The ranks of unexpected are checked after their block.
bench 3 --rounds 1 --only unexpected --device lo shm
expect_measures 0 "$measured"

bench 3 --rounds 1 "${small[@]}" --device nosuch0 tcp
expect_measures 0 "$measured"

"$MATCHBENCH" info | grep -E '^  mpi:openmpi +found' >/dev/null || skip "Open MPI is not installed"
bench 3 --rounds 1 "${small[@]}" --device nosuch0 mpi:openmpi
expect_measures 0 "$measured"
bench 0 --rounds 1 "${small[@]}" --device lo mpi:openmpi
grep -q '"type":"traffic".*"crossed":true' "$records" || fail "the figure is not that of a socket"

# The launching host has no eth0. The hosts' eth0 carries 12.5 MB/s at most, and their mgmt0 more.
slow='ns-slow host1 100mbit && ns-slow host2 100mbit'
under=("$top_srcdir/scripts/with-namespaces" sh -c "$slow"' && exec "$@"' sh)
"${under[@]}" true >"$scratch/out" 2>&1 ||
    skip "cannot make hosts with a shaped link: $(tail -n 1 "$scratch/out")"
bench 0 --rounds 1 --only bandwidth --bytes 16K --where buffers=reused --device eth0 \
    --launcher 'ns-mpirun -n {n}' mpi:openmpi
expect_measures 1 '"median":([0-9]{1,7}|1[0-4][0-9]{6})\b'
