#!/bin/bash
# 64 ranks finish an all-to-all, and each quiet peer costs a rank at most 64 KiB.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"

for target in shm tcp; do
    memory=()
    for ranks in 2 64; do
        expect_exit 0 "$MATCHBENCH" run -n $ranks --target $target "$top_builddir/tests/all_to_all"
        expect_output '^[0-9]+ KiB'
        echo "$target, $ranks ranks: $(cat "$scratch/out")"
        memory+=("$(cut -d ' ' -f 1 "$scratch/out")")
    done
    [ $((memory[1] - memory[0])) -le $((62 * 64)) ] || fail "$target takes too much for each peer"
done
