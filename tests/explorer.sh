#!/bin/bash
# The explorer finds a planted fault, shrinks it, goes on past it, and replays it.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"

cd "$scratch"

# A trace of the first release still runs, and a damaged one is refused before anything starts.
example=$top_srcdir/conformance/explorer/example.trace
expect_exit 0 "$MATCHBENCH" certify --verbose shm --replay "$example"
expect_output 'pass explorer/random_programs'
sed 's/^3 cancel/3 cancle/' "$example" >damaged.trace
expect_exit 2 "$MATCHBENCH" certify --verbose shm --replay damaged.trace
expect_output "line 7: .*did you mean 'cancel'"

planted=(--plant zero/length_one)
expect_exit 1 "$MATCHBENCH" certify --verbose shm --only explorer --quick --seed 1 --out found "${planted[@]}"
expect_output 'FAIL explorer/random_programs symptom=[a-z_]+ uses=[a-z_+]*empty'
grep -Eq '"avoided":"[a-z_+]*empty' found/results.jsonl || fail "it did not steer round the fault"
grep -Eq '"operations":[0-9]{4,}' found/results.jsonl || fail "it stopped at the fault"
traces=(found/*.trace)
expect_exit 1 "$MATCHBENCH" certify --verbose shm --replay "${traces[0]}" "${planted[@]}"
expect_exit 0 "$MATCHBENCH" certify --verbose shm --replay "${traces[0]}"

# A hang names the action that waits, and a wrong order is seen in the history.
expect_exit 1 "$MATCHBENCH" certify --verbose shm --replay "$example" --plant probe/consumes --timeout 1
expect_output 'symptom=hang'
expect_output 'waiting for action 7 \(claim rank=0'
cat >order.trace <<'END'
matchbench-trace 1
ranks 2
0 send rank=0 to=1 context=0 tag=1 length=8
1 send rank=0 to=1 context=0 tag=2 length=8
2 probe rank=1 from=0 context=0 tag=2 until=1
3 recv rank=1 from=0 context=0 tag=any length=8
END
expect_exit 1 "$MATCHBENCH" certify --verbose shm --replay order.trace --plant order/unexpected_reversed
expect_output 'action 3 got the message of action 1 before that of 0'
