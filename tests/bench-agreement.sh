#!/bin/bash
# The arithmetic of scripts/check-agreement, on figures made up here.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"

# measure TARGET BENCH PARAMS FLOOR VALUE: six rounds, within 1% of VALUE, a multiple of 100.
measure() {
    local low=$(($5 * 99 / 100)) high=$(($5 * 101 / 100)) floors="[$4, $4]"
    echo "{\"type\": \"measure\", \"target\": \"$1\", \"bench\": \"$2\", \"params\": {$3}," \
        "\"unit\": \"ns\", \"median\": $5, \"samples\": [$low, $5, $high, $low, $5, $high]," \
        "\"floor\": $4, \"floors\": [$floors, $floors, $floors, $floors, $floors, $floors]," \
        '"method": {"floor": "cache line"}}'
}

# A cost of 6% counts at 8 B alone, and a gain of 6% nowhere.
for figure in '0 8 10000 agrees' '1 64 12000 DIFFERS' '0 64 10600 agrees' '1 8 10600 DIFFERS' \
    '0 8 9400 agrees'; do
    read -r status bytes ours word <<<"$figure"
    {
        echo '{"type": "run", "format": 1}'
        measure plain latency "\"bytes\": $bytes" 80 10000
        measure mpi latency "\"bytes\": $bytes" 80 "$ours"
    } >"$scratch/loops"
    expect_exit "$status" "$top_builddir/bench/tools/agreement" "$scratch/loops"
    expect_output "$word"
done
