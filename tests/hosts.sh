#!/bin/bash
# Jobs across two network namespaces: placement, port counters, mpirun, and lost peers.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
if [ "${1-}" != inside ]; then
    "$top_srcdir/scripts/with-namespaces" true || skip "cannot make network namespaces"
    "$top_srcdir/scripts/with-namespaces" bash "$(realpath "$0")" inside
    exit
fi
cd "$scratch"
application=$top_builddir/tests/application
certify=("$MATCHBENCH" certify --quick --only 'senders,order/equal*')

# crossed DIR: ranks 0 and 1 were on different hosts, and their traffic was counted.
crossed() {
    grep -q '"rank":0,"host":"host1".*"rank":1,"host":"host2"' "$1/results.jsonl" ||
        fail "$1: ranks 0 and 1 are not on host1 and host2"
    grep -q '"type":"traffic".*"crossed":true' "$1/results.jsonl" || fail "$1: no counted traffic"
}

# await PATTERN FILE: wait until a line matches.
await() {
    local i
    for ((i = 0; i < 1200; i++)); do
        ! grep -Eqs -- "$1" "$2" || return 0
        sleep 0.1
    done
    fail "no line in $2 matches $1: $(cat "$2")"
}

nothing_stays() {
    local i
    for ((i = 0; i < 600; i++)); do
        [ -n "$(ip netns pids host1)$(ip netns pids host2)$(ls /dev/shm)" ] || return 0
        sleep 0.1
    done
    fail "left behind: $(ps ax) $(ls /dev/shm)"
}

expect_exit 0 "${certify[@]}" auto --launcher 'ns-launch {n}' --out auto
crossed auto
expect_exit 0 "${certify[@]}" tcp --launcher 'ns-launch {n}' --device mgmt0 --out chosen
grep -q '"device":"mgmt0","sent":4[0-9]\{6\}' chosen/results.jsonl || fail "--device was ignored"
expect_exit 3 "${certify[@]}" shm --launcher 'ns-launch {n}' --out shm

# A host that vanishes in mid-run is named, and its own processes end by themselves.
"$MATCHBENCH" certify tcp --only 'soak*' --soak 600 --launcher 'ns-launch {n}' \
    --timeout 0.5 --out lost >lost.out 2>&1 &
await '"type":"traffic"' lost/results.jsonl
ns-isolate host2
await 'host2 has not answered|host2 cannot reach' lost.out
ns-mend host2
kill -INT $! 2>/dev/null || true
! wait $! || fail "a run that lost a host passed"
nothing_stays

if [ ! -e "$top_builddir/mb_pmix.la" ] || ! command -v mpirun.openmpi >/dev/null; then
    exit 0
fi
expect_exit 0 "${certify[@]}" tcp --launcher 'ns-mpirun -n {n}' --out mpirun
crossed mpirun
expect_exit 0 "$MATCHBENCH" certify mpi:openmpi --quick --only 'order/equal*' --device eth0 \
    --launcher 'ns-mpirun -n {n}' --out openmpi
crossed openmpi

# Start two ranks, under shells that keep mpirun from ending one before it has spoken.
stream() {
    rm -f out
    # shellcheck disable=SC2016
    timeout 120 ns-mpirun -n 2 --map-by node env MB_TCP_TIMEOUT=3 \
        sh -c '"$0" stream; sleep 1' "$application" >out 2>&1 &
    await 'rank 0 streams' out
    await 'rank 1 streams' out
}

stream
ns-cut host2
await 'application: .*rank [01]' out
wait $! || true
ns-mend host2
nothing_stays

stream
kill -9 "$(sed -n 's/^rank 1 streams as //p' out)"
await 'application: .*rank 1' out
wait $! || true
nothing_stays
