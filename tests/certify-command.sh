#!/bin/bash
# The certify command: its options, its failure reports, known defects, and docs/rules.md.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"

cd "$scratch"

"$MATCHBENCH" certify --rules >rules.md
# A build without libfabric or UCX lacks the rules of the cases that call it.
if [ -e "$top_builddir/mb_ofi.la" ] && [ -e "$top_builddir/mb_ucx.la" ]; then
    diff -u "$top_srcdir/docs/rules.md" rules.md || fail "docs/rules.md is stale: run make update-rules"
fi

"$MATCHBENCH" certify --list --thorough >list
[ "$(wc -l <list)" -ge 60 ] || fail "fewer than 60 cases"
[ -z "$(cut -d' ' -f1 list | uniq -d)" ] || fail "two cases share a name"
# A profile that requires a rule with no case of its own could never be met.
while read -r rule; do
    grep -Fqw -- "${rule/#mpi_explore.*/mpi_explore}" list || fail "no case has the rule $rule"
done < <(awk -F '`' '/^\| `/ { print $2 }' rules.md)

expect_exit 2 "$MATCHBENCH" certify shm --only ordr
expect_output order
expect_exit 2 "$MATCHBENCH" certify shm --only soak
expect_exit 2 "$MATCHBENCH" certify shm --quick --thorough
expect_exit 2 "$MATCHBENCH" certify shm --variant size
expect_exit 2 "$MATCHBENCH" certify shm --replay missing.trace
expect_exit 2 "$MATCHBENCH" certify shm --profile missing.ini
[ -z "$(find . -name results.jsonl)" ] || fail "a refused command left results"

# A narrowed run exits with 0 and is not certified, and its directory is never overwritten.
expect_exit 0 "$MATCHBENCH" certify shm --only match/tag_selects --out narrow
expect_output '^shm: incomplete .*1 passed'
expect_exit 2 "$MATCHBENCH" certify shm --only match/tag_selects --out narrow
# Nobody means -n as a narrowing, so the required cases that it leaves out are in doubt.
expect_exit 3 "$MATCHBENCH" certify --verbose shm --only senders/source_selects,match/tag_selects -n 2
expect_output 'skip senders/source_selects: it needs 4 ranks'
expect_exit 0 "$MATCHBENCH" certify shm --only 'coll/*_wraps' --engine host --out one-engine
expect_output 'narrowed by --engine'
expect_exit 0 "$MATCHBENCH" certify shm --only 'coll/*_wraps' --engine host,thread --out both
expect_output 'narrowed by --only'
expect_exit 3 "$MATCHBENCH" certify tcp --only match/tag_selects --device no-such-device

faulty=(certify --verbose shm --plant truncate/silent --only truncate/is_an_error --seed 3)
expect_exit 1 "$MATCHBENCH" "${faulty[@]}"
expect_output 'FAIL truncate/is_an_error size=8 arrival=expected'
expect_output 'rule +truncate.error: A receive'
expect_output 'expected +a receive.s result'
rerun=$(sed -n 's/^ *rerun .*matchbench certify/certify/p' out | head -n 1)
expect_exit 1 bash -c "\"\$0\" $rerun" "$MATCHBENCH"
expect_output 'FAIL truncate/is_an_error size=8 arrival=expected'

# A path in a rerun command stays one word of text.
odd="=it's \"<\`touch run\`\$(touch run)"
expect_exit 1 "$MATCHBENCH" certify --verbose shm --plant framing/every_message --out "$odd" \
    --replay "$top_srcdir/conformance/explorer/example.trace"
rerun=$(sed -n 's/^ *rerun .*matchbench certify/certify/p' out)
expect_exit 1 bash -c "\"\$0\" $rerun" "$MATCHBENCH"
[ ! -e run ] || fail "a rerun command ran part of a path"

# known VARIANTS: a folder with one entry for that fault.
known() {
    mkdir -p defects/c
    echo '#include "frame.h"' >defects/c/silent.c
    echo '/* shared */' >defects/c/frame.h
    printf '%s\n' '[silent]' 'summary = It keeps quiet.' 'library = matchbench' 'versions = *' \
        'target = shm' 'case = truncate/*' "variants = $1" 'cause = mismatch' \
        'check = receive_result.*' 'reproducer = c/silent.c' >defects/test.ini
}
export MB_DEFECTS=$scratch/defects

known 'size=8..'
expect_exit 1 "$MATCHBENCH" "${faulty[@]}" --out known
expect_output 'known defect It keeps quiet'
expect_output '^shm: rejected'
[ -f known/silent.c ] || fail "the reproducer is not beside the results"
[ -f known/frame.h ] || fail "the reproducer's header is not beside the results"
expect_exit 0 "$MATCHBENCH" "${faulty[@]}" --expect-known
# It excuses no missing capability, missed limit or doubt.
for unmet in '1 [require]\ncapabilities = chain' '3 [require]\nhosts = 2' \
    '[13] [limit]\nbench = latency\nbytes = 8\nat most = 1 ns'; do
    printf '%b\n' "${unmet#* }" >unmet.ini
    expect_exit "${unmet%% *}" "$MATCHBENCH" "${faulty[@]}" --quick --expect-known --profile unmet.ini
done

known 'size=8.. arrival=expected'
expect_exit 1 "$MATCHBENCH" "${faulty[@]}" --expect-known
expect_output 'known defect It keeps quiet'
expect_output 'FAIL truncate/is_an_error size=8 arrival=unexpected'
expect_output 'a new failure of matchbench .* in truncate/is_an_error'

# Each known hang is waited for once, unless a waiver could let the target be certified.
known 'size=0..'
sed -i 's|truncate/|probe/|; s|mismatch|timeout|; /^check/d' defects/test.ini
hanging=(certify --verbose shm --plant probe/consumes --quick --timeout 0.5 --only 'probe/reports_*')
expect_exit 0 "$MATCHBENCH" "${hanging[@]}" --expect-known
expect_output 'FAIL probe/reports_the_envelope'
expect_output 'skip probe/reports_the_whole_length: .*a known hang that has been seen'
expect_exit 1 "$MATCHBENCH" "${hanging[@]}"
expect_output 'skip probe/reports_the_whole_length: .*a known hang that has been seen'
printf '%s\n' '[waiver]' 'defect = silent' 'reason = A test.' 'approved by = The site' \
    'expires = 2999-01-01' >hang.ini
expect_exit '[03]' "$MATCHBENCH" "${hanging[@]}" --profile hang.ini
expect_output 'waived probe/reports_the_whole_length'

known 'size'
expect_exit 2 "$MATCHBENCH" "${faulty[@]}"
expect_output 'test.ini, line 7'
