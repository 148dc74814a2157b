#!/bin/bash
# matchbench report never replaces the files of another run.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
cd "$scratch"

# records NAME MEDIAN
records() {
    cat <<END
{"type":"run","format":1,"started":"2030-01-01T00:00:00Z","command":"matchbench certify t --out $1"}
{"type":"target","target":"t"}
{"type":"case","target":"t","case":"a/$1","outcome":"pass"}
{"type":"measure","target":"t","bench":"latency","unit":"ns","median":$2}
{"type":"verdict","target":"t","verdict":"certified","passed":true}
{"type":"end"}
END
}

mkdir a b
records a 5 >a/results.jsonl
records b 700 >b/results.jsonl
records c 90 >b/c.jsonl
expect_exit 0 "$MATCHBENCH" report b
expect_exit 0 "$MATCHBENCH" report b --out pages
cp -r b b.kept
cp -r pages pages.kept

refused() {
    expect_exit 2 "$MATCHBENCH" report "$@"
    expect_output 'with --out'
}

ln -s b link
mkdir linked-plots
ln -s ../b/plots linked-plots/plots
for out in b b/ link a/../b b/plots/.. linked-plots pages; do refused a --out $out; done
refused a/results.jsonl --out b
refused a b --out b
refused b a --out b
refused b/c.jsonl
refused <(cat a/results.jsonl)

# A copy by links shares its files with the original.
cp -al b copy
rm copy/results.jsonl
cp a/results.jsonl copy
expect_exit 0 "$MATCHBENCH" report copy

diff -r b b.kept
diff -r pages pages.kept

# A run's own files are written again, by any name.
expect_exit 0 "$MATCHBENCH" report b --out link
expect_exit 0 "$MATCHBENCH" report b/results.jsonl --out ./b/
expect_exit 0 "$MATCHBENCH" report b --out pages
expect_exit 0 "$MATCHBENCH" report <(cat b/results.jsonl) --out pages
expect_exit 0 "$MATCHBENCH" report a b --out both
expect_exit 0 "$MATCHBENCH" report a b/c.jsonl --out both
