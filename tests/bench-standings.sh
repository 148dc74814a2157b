#!/bin/bash
# The arithmetic of scripts/compare-peers and scripts/check-agreement, on figures made up here.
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

{
    echo '{"type": "run", "format": 1}'
    measure shm latency '"bytes": 8' 80 100
    measure fast latency '"bytes": 8' 80 200
    measure slow latency '"bytes": 8' 80 400
    measure shm latency '"bytes": 64' 80 300
    measure fast latency '"bytes": 64' 80 200
    measure shm rate '"bytes": 8, "pairs": 1, "threads": 1' 80 3000
    measure fast rate '"bytes": 8, "pairs": 1, "threads": 1' 400 1000
    for figure in 'shm 100 100' 'fast 100 200' 'slow 100 50000'; do
        read -r target shallow deep <<<"$figure"
        measure "$target" match '"depth": 0' 80 "$shallow"
        measure "$target" match '"depth": 16384' 80 "$deep"
    done
} >"$scratch/peers"
expect_exit 1 "$top_builddir/bench/tools/standings" "$scratch/peers"
expect_output '^\| shm latency, 8 B \|.* 0\.5 .*\| met \|.*against fast'
expect_output '^\| shm latency, 8 B, above the floor \|.* 20 ns .*\| met \|'
expect_output '^\| shm latency, every size \|.* 1\.5 .*\| MISSED \| latency, 64 B'
expect_output '^\| shm rate, 8 B \|.*NOT MEASURED.*like floors with fast'
expect_output 'peers that hash \|.* 0\.5 .*\| met \|.*against fast'
expect_output 'peers that search \|.* 0\.002 .*\| met \|.*against slow'
expect_output '^\| tcp rate, 8 B \|.*NOT MEASURED'

for figure in '0 1000 agrees' '1 1200 DIFFERS'; do
    read -r status ours word <<<"$figure"
    {
        echo '{"type": "run", "format": 1}'
        measure plain latency '"bytes": 8' 80 1000
        measure mpi latency '"bytes": 8' 80 "$ours"
    } >"$scratch/loops"
    expect_exit "$status" "$top_builddir/bench/tools/agreement" "$scratch/loops"
    expect_output "$word"
done
