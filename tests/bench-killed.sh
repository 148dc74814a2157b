#!/bin/bash
# report and compare make figures from the rounds that a killed bench finished.
# shellcheck source=tests/bench-common.sh
. "${top_srcdir:?}/tests/bench-common.sh"

# cut_short RECORDS NAME: the run as it was just before it wrote its first figure.
cut_short() {
    mkdir "$scratch/$2"
    sed '/"type":"measure"/,$d' "$1" >"$scratch/$2/results.jsonl"
    expect_exit 0 "$MATCHBENCH" report "$scratch/$2"
}

# figures NAME: from results.csv, each figure's name and its median to five digits.
figures() {
    sed -E 's/"[^"]*"/text/g' "$scratch/$1/results.csv" | awk -F, '
        NR == 1 { for (i = 1; i <= NF; i++) if ($i == "median") last = i; next }
        { name = ""; for (i = 1; i < last; i++) name = name $i ","
          print name ($last == "" ? "none" : sprintf("%.5g", $last)) }' | sort
}

same_figures() {
    [ "$(figures "$1" | grep -c ',[0-9][^,]*$')" -ge "$3" ] || fail "$1 has too few figures"
    diff <(figures "$1") <(figures "$2") || fail "$2 has other figures than $1"
}

"$MATCHBENCH" bench shm "${small[@]}" --rounds 1000 --block 20 --timeout 20 --out "$scratch/killed" \
    >"$scratch/log" 2>&1 &
until grep -qs '"round":3' "$scratch/killed/results.jsonl"; do
    kill -0 $! || fail "bench ended: $(cat "$scratch/log")"
    sleep 0.05
done
kill -KILL $!
wait $! || true
expect_exit 0 "$MATCHBENCH" report "$scratch/killed"
figures killed | grep -q 'latency.*,[0-9][^,]*$' || fail "report gives no figure"
for file in report.html results.csv; do
    grep -q 'cut short: the figure' "$scratch/killed/$file" || fail "$file does not mark the figure"
done
expect_exit 3 "$MATCHBENCH" compare "$scratch/killed" "$scratch/killed"
expect_output 'latency.* [0-9.]+ (ns|µs|ms)'

# The figures are those that the whole run gives, with several for a point, and with none.
bench 0 --rounds 3 --only latency,put,unexpected,pairs,match --bytes 8 --depth 0,2000 \
    --where buffers=reused,queue=posted,wildcard=none --plant resource/receive_slots shm
cut_short "$records" many
same_figures "$runs" many 8

# Wrong bytes void the blocks before them.
bench 1 --rounds 1 --only latency --bytes 8,733 --where buffers=reused --plant framing/one_small_size shm
cut_short "$records" corrupt
same_figures "$runs" corrupt 0

mkdir "$scratch/released"
cp "$top_srcdir/tests/release-1.0/bench.jsonl" "$scratch/released/results.jsonl"
expect_exit 0 "$MATCHBENCH" report "$scratch/released"
cut_short "$scratch/released/results.jsonl" released-cut
same_figures released released-cut 4
