#!/bin/bash
# A rank that crashes fails one case and no other, one that is stopped fails none, and Ctrl-C leaves
# readable results and no process. The signals go to a real rank, in the middle of the soak.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"

ulimit -c 0
cd "$scratch"
set -m # so that the run has a process group, and takes SIGINT as from a terminal

descendants() {
    local child
    for child in $(pgrep -P "$1"); do
        echo "$child"
        descendants "$child"
    done
}

# Start a run with a case before the soak and one after it, and return once the soak has begun.
begin() {
    dir=$1
    "$MATCHBENCH" certify --verbose shm --only empty/keeps_its_place,soak,ssend/to_self_waits_too --soak "${2:-100}" \
        --timeout 1 --seed 7 --out "$dir" >out 2>&1 &
    run=$!
    trap 'kill "$run" 2>/dev/null; rm -rf "$scratch"' EXIT
    until grep -qs keeps_its_place "$dir/results.jsonl"; do
        kill -0 "$run" || fail "the run ended early: $(cat out)"
        sleep 0.05
    done
    sleep 0.5
    mapfile -t processes < <(descendants "$run")
    rank=${processes[-1]}
}

end_with() {
    local status=0 process
    wait "$run" || status=$?
    trap 'rm -rf "$scratch"' EXIT
    [ "$status" = "$1" ] || fail "exit status $status, not $1: $(cat out)"
    for process in "${processes[@]}"; do
        [ ! -e "/proc/$process" ] || fail "process $process is left"
    done
}

expect_records() {
    local found
    found=$(grep -Ec -- "$2" "$dir/results.jsonl" || true)
    [ "$found" = "$1" ] || fail "$found records match $2, not $1: $(cat "$dir/results.jsonl")"
}

begin crash
kill -s ABRT "$rank"
end_with 1
expect_records 1 '"outcome": ?"fail"'
expect_records 1 '"soak/mixed_traffic".*"cause": ?"crash".*"stacks"'
expect_records 2 '"outcome": ?"pass"'
expect_records 1 '"type": ?"end"'
expect_output 'seen .*rank [01].*SIGABRT'
expect_output 'rerun .*matchbench certify shm --only soak/mixed_traffic --seed 7 --soak 100'

# One rank alone, and then all that the supervisor started, stop for longer than the timeout.
begin paused 6
kill -s STOP "$rank"
sleep 2
kill -s STOP "${processes[@]}"
sleep 2
kill -s CONT "${processes[@]}"
end_with 0
expect_records 3 '"outcome": ?"pass"'

MB_LAUNCH_TIMEOUT=3 begin stopped
kill -s STOP "$rank"
end_with 3
expect_records 0 '"outcome": ?"fail"'
expect_output 'rank [01] has been stopped'

begin interrupted
kill -s INT -- "-$run"
end_with 3
expect_records 1 '"outcome"'
expect_records 1 '"verdict": ?"incomplete"'
expect_records 0 '"type": ?"end"'
rm "$dir/report.html"
timeout 60 "$MATCHBENCH" report "$dir" >out 2>&1 || true
grep -q keeps_its_place "$dir/report.html" || fail "the report lacks the finished case: $(cat out)"
