#!/bin/bash
# The records and the profile of release 1.0 still open whole.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
stored=$top_srcdir/tests/release-1.0
cd "$scratch"

for run in certify bench; do
    expect_exit 0 "$MATCHBENCH" report "$stored/$run.jsonl" --out $run
    if grep -E 'damaged|incomplete' "$scratch/out"; then fail "$run.jsonl did not open whole"; fi
    records=$(grep -cE '"type":"(case|measure|verdict)"' "$stored/$run.jsonl")
    [ "$(wc -l <$run/results.csv)" = $((records + 1)) ] || fail "$run.jsonl lost a record"
    expect_exit 0 "$MATCHBENCH" compare "$stored/$run.jsonl" "$stored/$run.jsonl"
done

# A tool whose numbers are doubles changes nothing.
for run in certify bench; do
    mkdir rounded-$run
    sed 's/9223372036854775807/9223372036854776000/g' "$stored/$run.jsonl" >rounded-$run/results.jsonl
    if command -v jq >/dev/null; then
        jq -cS . rounded-$run/results.jsonl >sorted && mv sorted rounded-$run/results.jsonl
    fi
    expect_exit 0 "$MATCHBENCH" report rounded-$run
    expect_exit 0 "$MATCHBENCH" compare "$stored/$run.jsonl" rounded-$run
    if grep Differences "$scratch/out"; then fail "rounding shows as a difference"; fi
done

for words in '<dt>hosts</dt><dd>vm<' 'MPICH' 'libmpich.so' 'example site' 'reads a truncated buffer' '2999-12-31'; do
    grep -qF "$words" certify/certificate.html || fail "the certificate lacks: $words"
done
[ "$(grep -c '^[0-9]' bench/plots/latency-buffers-reused.dat)" = 2 ] || fail "a plot lost a point"

expect_exit 0 "$MATCHBENCH" certify shm --only truncate/keeps_the_start --quick \
    --profile "$stored/site.ini" --out again
expect_output 'under profile example site'
grep -qF '"capabilities":["order","probe","claim"],"rules":["truncate.data"]' again/results.jsonl ||
    fail "the profile requires something else now"
grep -q 'at most 1 s.*at least 1 kB/s' again/results.jsonl || fail "the profile lost a limit"
