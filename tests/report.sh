#!/bin/bash
# matchbench report: every file is written, outside text stays text, and trouble is named.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
cd "$scratch"

# As it stands inside a JSON string.
# shellcheck disable=SC2016
nasty='=`touch x`$(touch x)<i>&'\''\"%n\\\n]]>&#;{/x}'

measure() { # BENCH UNIT PARAMS MEDIAN
    printf '{"type":"measure","target":"%s","bench":"%s","unit":"%s","params":{%s},' \
        "$nasty" "$1" "$2" "$3"
    printf '"median":%s,"ci95":[%s,%s],"detail":"%s"}\n' "$4" "$4" "$4" "$nasty"
}

mkdir run
{
    printf '{"type":"run","format":1,"command":"%s","hosts":[{"name":"%s"}]}\n' "$nasty" "$nasty"
    printf '{"type":"target","target":"%s","library":{"name":"%s"}}\n' "$nasty" "$nasty"
    for file in proof.c ../secret; do
        printf '{"type":"case","target":"%s","case":"a/b","rule":"r","required":true,' "$nasty"
        printf '"waiver":{"reason":"%s"},' "$nasty"
        printf '"outcome":"fail","detail":"%s","seen":"\\u001b","reproducer":"%s"}\n' "$nasty" $file
    done
    printf '{"type":"verdict","target":"%s","verdict":"rejected","reasons":["%s"],' "$nasty" "$nasty"
    printf '"waivers":[{"reason":"%s"}]}\n' "$nasty"
    measure novel ns "\"$nasty\":0" 5
    measure novel ns "\"$nasty\":64" 5000
    measure novel ns "\"$nasty\":128" null
    measure "$nasty" "$nasty" "\"kind\":\"$nasty\"" 0
    measure absent B "" null
    measure pairs ns '"from":"a","to":"b"' 10
    measure pairs ns "\"from\":\"a\",\"to\":\"$nasty\"" 10
    measure pairs ns "\"from\":\"b\",\"to\":\"$nasty\"" 90
    echo '{"type":"end"}'
} >run/results.jsonl
echo 'int proof_of_fault;' >run/proof.c
echo 'not_for_the_report' >secret

# Without gnuplot, all but the images is written.
expect_exit 0 env PATH=/nonexistent "$MATCHBENCH" report run
expect_output 'gnuplot is not on the PATH'
ls run/{report.html,certificate.html,junit.xml,results.csv} run/plots/novel.{gp,dat} >/dev/null
grep -q 'the plot is missing' run/report.html || fail "the page does not say that plots are missing"
expect_exit 3 env PATH=/nonexistent "$MATCHBENCH" report run --format pdf

grep -q proof_of_fault run/report.html || fail "the reproducer is not in the page"
grep -q 'the link between b and =' run/report.html || fail "the slow link is not named"
if grep -l -e not_for_the_report -e '<i>' -e $'\033' run/*.html run/junit.xml; then
    fail "outside text was taken in as it came"
fi
if grep -E '(^|,)"?=' run/results.csv; then fail "a CSV field starts a formula"; fi
grep -q 'tests="3" failures="3"' run/junit.xml || fail "junit.xml does not count the failures"
if command -v xmllint >/dev/null; then xmllint --noout run/junit.xml; fi

# A gnuplot that fails costs no more than one that is missing.
mkdir bin
printf '#!/bin/sh\necho no such terminal >&2\nexit 1\n' >bin/gnuplot
chmod +x bin/gnuplot
expect_exit 0 env PATH="$PWD/bin:$PATH" "$MATCHBENCH" report run
expect_output 'gnuplot could not draw .*no such terminal'
expect_exit 3 env PATH="$PWD/bin:$PATH" "$MATCHBENCH" report run --format png
expect_exit 0 env PATH="$PWD/bin:$PATH" "$MATCHBENCH" bench shm --only latency --bytes 8 --quick \
    --where buffers=reused --out measured
expect_output 'gnuplot could not draw'

if command -v gnuplot >/dev/null; then
    expect_exit 0 "$MATCHBENCH" report run
    [ -z "$(find . -name x)" ] || fail "gnuplot ran a command from the records"
    # shellcheck disable=SC2016
    grep -qF '=`touch x`$(touch x)&lt;i' run/plots/novel.svg || fail "the name is not in the plot"
    if command -v xmllint >/dev/null; then xmllint --noout run/plots/*.svg; fi
    [ "$(grep -c 'data:image/svg' run/report.html)" = 3 ] || fail "the page lacks a plot"
    if gnuplot -e 'set terminal pngcairo; set terminal pdfcairo' >/dev/null 2>&1; then
        expect_exit 0 "$MATCHBENCH" report run --format png,pdf
        ls run/plots/novel.{png,pdf} >/dev/null
    fi
fi

# Several directories share the plots, and none of them is written to.
mkdir other
cp run/results.jsonl other
expect_exit 0 "$MATCHBENCH" report run other --out both
[ "$(grep -c -e '(run)$' -e '(other)$' both/plots/novel.dat)" = 2 ] || fail "no line for each run"
[ "$(ls other)" = results.jsonl ] || fail "an overlay wrote beside the records"

# A write that fails is named, and leaves the earlier file whole.
cp run/report.html before.html
# shellcheck disable=SC2016
expect_exit 3 bash -c 'trap "" XFSZ; ulimit -f 2; exec "$0" report run' "$MATCHBENCH"
expect_output 'cannot write run/'
cmp before.html run/report.html
[ -z "$(find run -name '*.part')" ] || fail "a draft was left behind"

sed -i '3s/{/[/' other/results.jsonl
expect_exit 2 "$MATCHBENCH" report other
expect_output 'line 3 is damaged'
expect_exit 2 "$MATCHBENCH" report nowhere
expect_output 'nowhere/results.jsonl'
truncate -s 257M other/results.jsonl
expect_exit 2 "$MATCHBENCH" report other
expect_output 'limit of 256 MiB'
