#!/bin/bash
# matchbench trend: where figures and verdicts changed, and what counts as a regression.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
cd "$scratch"

# store DAY RECORDS: a run in a directory whose name sorts against time. Variables set the rest.
store() {
    mkdir -p "runs/$((99 - $1))"
    {
        printf '{"type":"run","format":1,"started":"2030-01-%02dT%s:00:00Z",' "$1" "${hour-02}"
        printf '"named":%s,"hosts":[{"name":"n1","kernel":"%s"}]}\n' "${named-true}" "${kernel-6.1}"
        printf '{"type":"target","target":"%s","library":{"name":"%s","version":"%s"}}\n' \
            "${target-t}" "${library-L}" "${version-1}"
        printf '%s\n' "${@:2}" '{"type":"end"}'
    } >"runs/$((99 - $1))/results.jsonl"
}

# measured DAY NS...: a run of bench for each latency, on days from DAY on.
measured() {
    local day=$1 ns
    for ns in "${@:2}"; do
        store $((day++)) "$(
            printf '{"type":"measure","target":"%s","bench":"%s",' "${target-t}" "${bench-latency}"
            printf '"params":{"bytes":8},"unit":"%s","floor":%s,"median":%s,' "${unit-ns}" "${floor-60}" "$ns"
            printf '"warnings":[%s],' "${warning:+\"$warning\"}"
            printf '"ci95":[%s,%s],"samples":[%s]}' $((ns - 3)) $((ns + 3)) \
                "$((ns - 3)),$((ns - 1)),$ns,$ns,$((ns + 1)),$((ns + 3))"
        )"
    done
}

# judged DAY VERDICT OUTCOME [FIELDS]: a run of certify with one case, which has those fields too.
judged() {
    local narrowed=${narrowed:+\"$narrowed\"} passed=false
    [ "$3" != pass ] || passed=true
    store "$1" \
        '{"type":"case","target":"t","case":"a/b","rule":"r","outcome":"'"$3"'"'"${4-}"'}' \
        '{"type":"coverage","target":"t","cases":["a/b"],"narrowed":'"${narrowed:-null}"'}' \
        '{"type":"verdict","target":"t","verdict":"'"$2"'","passed":'$passed',"narrowed":'"${narrowed:-null}"'}'
}

# shows STATUS PATTERN [OPTION...]
shows() {
    expect_exit "$1" "$MATCHBENCH" trend runs --out page "${@:3}"
    expect_output "$2"
}

steady() {
    rm -rf runs
    measured 1 200 203 198 201 196 204 199 202 200 197 203 201
}

steady
shows 0 '^12 runs from 2030-01-01.* 1 figure, 0 changes'
kernel=6.8 measured 13 250
shows 1 'worse +latency, 8 B: 200 ns -> 250 ns \(\+25%\)'
expect_output '^t changed at 2030-01-13T02:00:00Z in runs/86'
expect_output 'host kernel: 6.1 -> 6.8'
shows 0 'No regression' --tolerance 30
kernel=6.8 measured 14 252 248
shows 1 'latency, 8 B: .* since 2030-01-13'
shows 1 '"new": 250' --json
shows 0 '^3 runs' --since 2030-01-13
measured 16 201
shows 0 'better +latency, 8 B: 250 ns -> 201 ns'
[ "$(grep -o 'class="change"' page/trend.html | wc -l)" = 2 ] || fail "the plot lacks a change"

# More bandwidth is better. An outlier like an earlier one proves nothing.
rm -r runs
unit=B/s measured 1 200 203 198 201 196 204 199 202 200 197 203 250
shows 0 'better +latency'
unit=B/s measured 12 150
shows 1 'worse +latency'
steady
measured 5 300
measured 13 300
shows 3 'too noisy to tell'

# With few runs, their rounds decide, and the regression stays.
rm -r runs
measured 1 200
shows 3 'no earlier run'
measured 2 228
shows 1 'since 2030-01-02'
measured 3 229 227
shows 1 'since 2030-01-02'

# A figure is held against runs with a like floor, and a floor that stays worse is a doubt.
steady
floor=200 measured 13 500
shows 3 'only 0 of the 1 figures'
for day in 2 3 6 9 14; do floor=200 measured $day 500; done
shows 0 '0 changes'
floor=200 measured 15 700
shows 1 '500 ns -> 700 ns'
measured 16 280 280
floor=200 measured 18 700
shows 1 ' 1 change\.'
steady
floor=200 measured 3 500 500 500
measured 13 260 260 260
floor=200 measured 16 540
shows 1 '20. ns -> 260 ns .* since 2030-01-13'
floor=200 measured 16 500
shows 0 'No regression'
steady
floor=200 measured 13 500 500
shows 3 'floor: 60 ns -> 200 ns .* machine itself is slower'

# A figure from slowed cores is held only against others like it.
slowed='slowed cores: too few rounds were at the usual pace'
steady
warning=$slowed measured 3 250 251 249 250
warning=$slowed measured 13 252
shows 0 '0 changes'
warning=$slowed measured 14 350
shows 1 '250 ns -> 350 ns'

# An upgrade is followed into its prefix. Another library is followed only on request.
rm -r runs
target=mpi:/opt/a-1 measured 1 200 201 199 200 202
target=mpi:/opt/a-2 version=2 measured 6 300
shows 1 '1 target,'
expect_output 'target: mpi:/opt/a-1 -> mpi:/opt/a-2'
expect_output 'library version: 1 -> 2'
target='mpi:/opt/b=2' library=M measured 6 300
shows 3 'mpi:/opt/a-1 is gone and mpi:/opt/b=2 is new'
shows 1 'library name: L -> M' --pair 'mpi:/opt/a-1=mpi:/opt/b=2'
shows 2 'two of the targets' --pair mpi:/opt/a-1=none
for day in 2 4 6; do target=mpi:/opt/a-2 measured $day 300; done
shows 0 '2 targets, 2 figures, 0 changes'

# What a run tried in vain is lost, and what it did not ask for is not.
steady
store 13 '{"type":"measure","target":"t","bench":"latency","params":{},"median":null,"detail":"it hung"}'
shows 1 't lost 1 figure, latency: not measured: it hung'
bench=other measured 13 50 50
shows 0 '2 figures'
shows 2 "no run has a figure of 'none'" --only none
named=false target=spare measured 14 200
grep -h '"target"' runs/87/results.jsonl >both
named=false store 13 "$(cat both)" '{"type":"target","target":"spare"}'
shows 1 'the target t is missing'

# Verdicts are those that the records earn. A narrowed pass is no worse than a certificate.
rm -r runs
judged 1 certified pass
judged 2 certified pass
narrowed=--quick judged 3 incomplete pass
shows 0 '0 changes'
judged 4 certified fail
shows 1 't was certified, and is rejected since 2030-01-04'
expect_output 'says that t is certified, but its records make it rejected'
measured 5 200 200
shows 1 't was certified, and is rejected'
rm -r runs
judged 1 rejected fail ',"defect":"old"'
judged 2 rejected fail ',"defect":"rare","intermittent":true'
shows 0 'known to come and go: rare'
judged 3 rejected fail ',"defect":"old"'
shows 0 'No regression'
judged 4 rejected fail ',"cause":"crash","signature":{"check":"SIGSEGV"}'
shows 1 'fails in a new way since 2030-01-04.*: r, crash, SIGSEGV'
judged 4 incomplete skip
shows 1 'a/b: failed -> skipped'

# Damaged runs and copies are named and left out.
steady
sed -i '3s/{/[/' runs/95/results.jsonl
cp -r runs/90 runs/copy
shows 0 'runs/95 is left out: .* line 3 is damaged'
expect_output 'runs/90 is left out: it is the same run as runs/copy'
expect_output '^11 runs'
sed -i '$d' runs/87/results.jsonl
shows 3 'runs/87 was cut short'
sed -i '3s/{/[/' runs/87/results.jsonl
shows 2 'may be the newest'
expect_exit 2 "$MATCHBENCH" trend nowhere
expect_output 'nowhere/results.jsonl'
shows 2 'takes 2030-01-31' --since 2030-13-01

# Outside text stays text.
rm -r runs
evil='<script>&\"\u001b'
target=$evil bench=$evil unit=ns library=$evil measured 1 200 200
target=$evil bench=$evil kernel=$evil version=$evil measured 3 400
mv runs/96 'runs/<script>'
shows 1 'host kernel: 6.1 -> <script>'
! grep -q $'\033' out || fail "a control character reached the terminal"
! grep -qF '<script' page/trend.html || fail "markup reached the page"
grep -qF 'aria-label="&lt;script&gt;&amp;&quot;' page/trend.html || fail "the plot lacks its name"

rm -r runs
for run in certify bench; do
    mkdir -p runs/$run-old runs/$run-new
    cp "$top_srcdir/tests/release-1.0/$run.jsonl" runs/$run-old/results.jsonl
    sed '1s/"started":"2026/"started":"2027/' runs/$run-old/results.jsonl >runs/$run-new/results.jsonl
done
shows 0 '^4 runs .* 1 target, 4 figures, 0 changes'
