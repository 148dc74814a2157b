#!/bin/bash
# Profiles against the real targets and benchmarks: what is refused, warned of and measured.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
cd "$scratch"

# listed STATUS LINE...: check a profile of these lines, as --list does.
listed() {
    printf '%s\n' "${@:2}" >site.ini
    expect_exit "$1" "$MATCHBENCH" certify --list --only order --profile site.ini
}

# refused LINE-NUMBER PATTERN LINE...: a [limit] with these lines, from line 2, is a usage error.
refused() {
    listed 2 '[limit]' "${@:3}"
    expect_output "site.ini, line $1: .*$2"
}

fast='at most = 2 us'
refused 4 "did you mean 'ucx'" 'bench = latency' "$fast" 'target = uxc'
refused 2 "no target can match 'all'" 'target = all' 'bench = latency' "$fast"
refused 3 "did you mean 'fairness'" 'bench = incast' 'metric = fiarness' 'at least = 90%'
refused 3 "latency has no parameter 'metric', only bytes, buffers$" 'bench = latency' 'metric = p99' "$fast"
refused 3 "did you mean 'allreduce'" 'bench = coll' 'op = alreduce' "$fast"
refused 3 "no parameter 'depth'" 'bench = latency' 'depth = 1K' "$fast"
refused 4 "no figure with bytes '8'" 'bench = coll' 'op = barrier' 'bytes = 8' "$fast"
refused 3 "no figure with segments '3'" 'bench = iovec' 'segments = 3' "$fast"
refused 3 'no figure with 0 B' 'bench = bandwidth' 'bytes = 0' 'at least = 1 GB/s'
refused 3 'is in ns, not in B/s' 'bench = latency' 'at least = 1 GB/s'
refused 4 'is in %, not in ns' 'bench = overlap' 'metric = overlap' "$fast"
refused 3 "did you mean 'at_most'" 'bench = latency' 'at mots = 2 us'
refused 3 "ends before it starts" 'bench = latency' 'bytes = 4K..8' "$fast"
refused 3 "or a range such as 8..4K, not '8-4K'" 'bench = latency' 'bytes = 8-4K' "$fast"
refused 3 "no parameter 'bytes'" 'bench = probe' 'bytes = 8..4K' "$fast"
refused 4 "did you mean 'allreduce'" 'bench = coll' 'bytes = 8..4K' 'op = bcast, alreduce' "$fast"
listed 0 '[limit]' 'bench = bandwidth' 'bytes = 0 .. 4 KiB, 1M..' 'at least = 1 MB/s'

# A limit may be for any real target, in this run or not.
"$MATCHBENCH" info | awk '$2 == "found" { print "target = " $1 }' >targets
[ -s targets ] || fail "info finds no target"
printf 'target = %s\n' verbs ofi:cxi 'ucx:rc,sm mpi:/opt/site' 'plugin:./acme.so' >>targets
while read -r target; do
    listed 0 '[limit]' 'bench = latency' "$fast" "$target"
    ! grep warning out || fail "a warning for $target"
done <targets

listed 0 '[limit]' 'bench = latency' 'at least = 2 us' '[limit]' 'bench = bandwidth' 'at most = 10 GB/s' \
    '[limit]' 'bench = loggp' 'metric = G' 'at least = 1 ns'
expect_output "warning: site.ini, line 3: .* wrong way.*'at most'"
expect_output "warning: site.ini, line 6: .* wrong way.*'at least'"
[ "$(grep -c warning out)" = 2 ] || fail "a warning for a figure that has no better way"

# What the command line takes.
listed 0 '[limit]' 'bench = rate' 'pairs = 4' 'at least = 5 M/s' \
    '[limit]' 'bench = match, probe' 'depth = 0,16K' 'where = wildcard=both' "$fast" \
    '[waiver]' 'case = truncate' 'variant = size=1M arrival=expected' "target = shm 'ofi:tcp;ofi_rxm'" \
    'reason = none' 'expires = 2999-01-01'

command -v jq >/dev/null || skip "the rest needs jq"

# A narrowed run measures its limits, each value of a list or range, and no helper thread.
printf '%s\n' '[limit]' 'bench = latency' 'size = ..8, 48..300, 4K' 'at most = 10 s' \
    '[limit]' 'bench = coll' 'op = barrier' 'at most = 10 s' >site.ini
narrow=(certify shm --quick --only order/equal_sends_keep_order --variant size=8)
expect_exit 0 "$MATCHBENCH" "${narrow[@]}" --profile site.ini --out met
jq -r 'select(.type == "verdict") | .limits[] | "\(.outcome): \(.figure)"' met/results.jsonl >seen
diff - seen <<'END' || fail "other figures were bound"
met: latency, 0 B, buffers reused
met: latency, 8 B, buffers reused
met: latency, 48 B, buffers reused
met: latency, 64 B, buffers reused
met: latency, 256 B, buffers reused
met: latency, 300 B, buffers reused
met: latency, 4 KiB, buffers reused
met: coll, barrier, 0 B, ranks 2, engine host
END
printf '%s\n' '[limit]' 'bench = coll' 'op = barrier' 'engine = trigger' 'at most = 10 s' >site.ini
expect_exit 3 "$MATCHBENCH" "${narrow[@]}" --profile site.ini --out unmeasured
expect_output 'must be at most 10 s, and is .*triggered'

# A limit can name every figure that a benchmark records, and each points the way that it does.
expect_exit 0 "$MATCHBENCH" bench shm --quick --rounds 1 --block 0.1 --bytes 4K --depth 0 --out all
jq -r 'select(.type == "measure" and .median != null) |
    ((.better // if .unit == "ns" or .unit == "B" then "lower" else "higher" end) == "lower") as $low |
    "[limit]", "bench = \(.bench)", "at \(if $low then "most" else "least" end) = 1 \(.unit)",
    (.params | to_entries[] | "\(.key) = \(.value)")' all/results.jsonl >every.ini
grep -q 'metric = o_send' every.ini || fail "no figures were recorded"
expect_exit 0 "$MATCHBENCH" certify --list --only order --profile every.ini
! grep warning out || fail "a limit that points the right way gave a warning"
