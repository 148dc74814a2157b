#!/bin/bash
# matchbench bench: its records, its refusals, and what it does with a target that goes wrong.
# No check here depends on how fast the machine is.
# shellcheck source=tests/bench-common.sh
. "${top_srcdir:?}/tests/bench-common.sh"

expect_exit 2 "$MATCHBENCH" bench --only latancy shm
expect_output "latency"
expect_exit 2 "$MATCHBENCH" bench --where bufers=reused shm
expect_output "did you mean 'buffers'"
for where in colour=red metric=colour wildcard=colour engine=colour op=colour; do
    expect_exit 2 "$MATCHBENCH" bench --list --only match,incast,overlap --where $where
    ! grep "did you mean" "$scratch/out" || fail "$where is near nothing"
done
expect_exit 2 "$MATCHBENCH" bench --list --where wildcard=sorce
expect_output "only with: none, source, tag, both"
expect_exit 2 "$MATCHBENCH" bench --list --only overlap --where metric=overlab
expect_output "did you mean 'overlap'"
expect_exit 0 "$MATCHBENCH" bench --list --only incast --where metric=fairness
expect_exit 2 "$MATCHBENCH" bench --list --only incast --where view=sink,metric=latency
expect_exit 2 "$MATCHBENCH" bench --engine hots shm
expect_output "host"
expect_exit 2 "$MATCHBENCH" bench --with shm
expect_output "VAR=VALUE"
expect_exit 2 "$MATCHBENCH" bench --bytes 2G shm
expect_exit 2 "$MATCHBENCH" bench --only bandwidth --bytes 0 shm
expect_output "nothing to measure"

# Every point-to-point benchmark gives its figures, with floors and a method.
bench 0 --rounds 2 --bytes 1000 --depth 0,300 -n 4 \
    --only latency,bandwidth,bibandwidth,rate,iovec,put,get,match,probe,unexpected,incast,pairs,loggp shm
for name in latency:2 bandwidth:3 bibandwidth:2 rate:3 iovec:4 put:2 get:2 match:16 probe:16 \
    incast:3 pairs:12; do
    expect_measures "${name#*:}" "\"bench\":\"${name%:*}\"" "$measured" '"samples":\[[^],]+,[^],]+\]' \
        '"floors":\[\[[0-9]' '"placement":'
done
expect_measures 2 '"bench":"latency"' '"p99":[0-9]'
expect_measures 1 '"bench":"unexpected"' '"metric":"memory"' '"median":[1-9][0-9]{3}\b'
expect_measures 4 '"bench":"loggp"' '"metric":"(o_send|o_recv|g|G)"' "$measured"
grep -q '"type":"end"' "$records" || fail "the run has no end"
expect_measures 0 '"timed_ns":([0-9]{1,5}|[1-3][0-9]{5}|4[0-4][0-9]{4})\b' '"bench":"(latency|bandwidth|match|probe)"'
expect_measures 16 '"timed_ns":' '"bench":"match"'
expect_exit 2 "$MATCHBENCH" bench --out "$scratch/$runs" shm

# A quick run does not show buffers in cache alone.
bench 0 --rounds 1 --quick --only bandwidth shm
expect_measures 1 '"buffers":"rotated"}' "$measured"

# With no choice of points, one screen holds the headline figures.
bench 0 --rounds 1 --quick shm
expect_measures 1 '"buffers":"rotated"}' "$measured"
bench 0 --rounds 1 shm
expect_measures 40 "$measured" '"kernel":\[\[[1-9][0-9]*,[0-9]+,[0-9]+,[0-9]+,'
[ "$(wc -l <"$scratch/out")" -le 55 ] || fail "the headline figures take more than a screen"

# A baseline is added to the targets, or found by its name. With so few rounds, each gives a pair.
bench 0 --rounds 3 "${small[@]}" --baseline shm tcp
expect_measures 1 '"target":"tcp","bench"' '"baseline":\{"target":"shm","ratio":[0-9].*"pairs":3'
expect_measures 1 '"baseline"'
expect_output '×[0-9]'
bench 0 --rounds 1 "${small[@]}" --baseline net shm net=tcp
expect_measures 1 '"baseline":\{"target":"tcp"'
expect_exit 2 "$MATCHBENCH" bench --baseline shm shm
expect_output "needs another target"
expect_exit 2 "$MATCHBENCH" bench --baseline smh tcp

# Against a stored run, a figure that looks slower gets more rounds, here until the budget ends.
bench 0 --rounds 6 "${small[@]}" shm
stored=$scratch/$runs
bench 0 --rounds 6 --budget 8 "${small[@]}" --plant delay:100000 --against "$stored" shm
expect_measures 1 '"rounds":([7-9]|[0-9]{2,}),'
expect_exit 2 "$MATCHBENCH" bench --only probe --against "$stored" shm
expect_output 'no figure of these targets and benchmarks'
expect_exit 2 "$MATCHBENCH" bench --against "$stored" tcp auto
expect_output 'no figure of these targets and benchmarks'
expect_exit 2 "$MATCHBENCH" bench --against "$scratch/absent" shm
expect_output 'against: .*absent'
sed '2s/}$//' "$stored/results.jsonl" >"$scratch/damaged.jsonl"
expect_exit 2 "$MATCHBENCH" bench --against "$scratch/damaged.jsonl" shm
expect_output 'line 2 is damaged'

# Without --rounds a figure gets the first rounds, and however noisy it is, no more than the most.
bench 0 --quick "${small[@]}" shm
expect_measures 1 '"rounds":(6|10|14|18|22|26|30),'

# Variables reach one target's ranks alone, and a planted delay of 2 ms shows in the figure.
bench 0 --rounds 1 "${small[@]}" --plant delay:2000000 shm --with 'MB_BENCH_FLOOR=socket shm'
expect_measures 1 '"target":"shm"' '"floor":"cache line"'
expect_measures 1 '"target":"MB_BENCH_FLOOR=socket shm"' '"floor":"socket"'
expect_measures 2 '"median":[1-9][0-9]{5,}'

# A target that cannot start gets nulls and status 3, and the others are still measured.
bench 3 --rounds 1 "${small[@]}" mpi:/nowhere shm
expect_measures 1 '"target":"mpi:/nowhere"' '"median":null' 'could not start'
expect_measures 1 '"target":"shm"' "$measured"

# A budget cuts the rounds short, and says so. A slow machine may not finish even one.
timeout 100 "$MATCHBENCH" bench --out "$scratch/budget" --rounds 1000 --budget 1 "${small[@]}" shm \
    >"$scratch/out" 2>&1 || [ $? = 3 ] || fail "a run with a budget failed"
expect_output "the budget allowed [0-9]+ of 1000 rounds"

# Wrong bytes at one size cost a target every figure, whichever benchmark meets them.
bench 1 --rounds 1 --only latency --bytes 8,733 --plant framing/one_small_size shm
expect_measures 4 '"median":null' 'wrong bytes'
for name in bandwidth bibandwidth rate iovec match unexpected incast pairs; do
    bench 1 --rounds 1 --only $name --bytes 100 --depth 0 --plant framing/every_message shm
    expect_measures 0 "$measured"
done

# So do bytes that were right for the first message, and are stale afterwards.
bench 1 --rounds 1 --only incast -n 3 --bytes 1M --plant registration/stale_send shm
expect_measures 0 "$measured"

# A depth that the target refuses is null, and the other points keep their figures.
bench 0 --rounds 1 --only match --depth 0,2000 --where queue=posted,wildcard=none \
    --plant resource/receive_slots shm
expect_measures 1 '"depth":0' "$measured"
expect_measures 1 '"depth":2000' '"median":null' 'holds no more posted receives: planted'

# One at which it hangs fails the run too, and a greater one is then not tried.
bench 3 --rounds 1 --only match --depth 5000,6000 --where queue=unexpected,wildcard=none \
    --plant resource/send_slots --timeout 2 shm
expect_measures 1 '"depth":5000' '"median":null' 'queueing 5000 unexpected messages'
expect_measures 1 '"depth":6000' '"median":null' 'not tried'
