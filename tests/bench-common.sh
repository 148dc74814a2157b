# shellcheck shell=bash
# Sourced by the tests of bench.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"

runs=0
under=() # a command that each run is given to

# bench STATUS ARGUMENT...: a short run, whose records are then in $records.
bench() {
    local status=$1
    shift
    runs=$((runs + 1))
    records=$scratch/$runs/results.jsonl
    expect_exit "$status" "${under[@]}" "$MATCHBENCH" bench --out "$scratch/$runs" --block 0.5 --timeout 20 "$@"
}

# measures PATTERN...: how many "measure" records match every pattern.
measures() {
    local lines
    lines=$(grep '"type":"measure"' "$records" || true)
    for pattern in "$@"; do
        lines=$(grep -E -- "$pattern" <<<"$lines" || true)
    done
    grep -c . <<<"$lines" || true
}

# expect_measures COUNT PATTERN...
expect_measures() {
    local wanted=$1
    shift
    [ "$(measures "$@")" = "$wanted" ] || { cat "$scratch/out" && fail "not $wanted records with: $*"; }
}

# shellcheck disable=SC2034
measured='"median":[0-9]' small=(--only latency --bytes 8 --where buffers=reused)
