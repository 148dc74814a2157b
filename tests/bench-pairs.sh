#!/bin/bash
# With four namespaces as hosts and one link slowed, pairs names that link.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"

expect_exit 2 "$MATCHBENCH" bench tcp -n 401 --only pairs --out "$scratch/refused"
expect_output "takes at most 400 ranks.*accept"

hosts=$top_srcdir/scripts/with-namespaces
slow_link='tc -n host2 qdisc add dev eth0 root handle 1: htb &&
    tc -n host2 class add dev eth0 parent 1: classid 1:1 htb rate 20mbit &&
    tc -n host2 filter add dev eth0 parent 1: protocol ip u32 match ip dst 10.77.0.4 flowid 1:1'
"$hosts" -n 2 sh -c "$slow_link" >"$scratch/out" 2>&1 ||
    skip "cannot make hosts with a shaped link: $(tail -n 1 "$scratch/out")"

expect_exit 0 "$hosts" -n 4 sh -c "$slow_link"' && exec "$@"' sh "$MATCHBENCH" bench tcp -n 4 \
    --launcher 'ns-launch {n}' --device eth0 --only pairs --where metric=bandwidth --rounds 6 \
    --block 2 --timeout 20 --out "$scratch/run"
expect_output 'the link between host2 and host4 stands out: [12]\.?[0-9]* MB/s'
