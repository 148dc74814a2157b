#!/bin/bash
# Each listed reproducer exists, and a copy beside the results builds by the line at its top.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
cd "$scratch"
cp -R "$top_srcdir/conformance/defects" defects
chmod -R u+w defects
while read -r file; do
    [ -f "defects/$file" ] || fail "the reproducer $file is missing"
done < <(sed -n 's/^reproducer = //p' defects/*.ini)

[ -e "$top_builddir/mb_ofi.la" ] || skip "matchbench was configured without libfabric"
# This one reaches the shared header only through another.
printf '%s\n' '[planted]' 'summary = Any.' 'library = *' 'versions = *' 'target = shm' 'case = *' \
    'cause = mismatch' 'reproducer = libfabric/coll/libfabric-trigger-order.c' >defects/planted.ini
expect_exit 1 env MB_DEFECTS=defects "$MATCHBENCH" certify shm --quick --out run \
    --only truncate/is_an_error --plant truncate/silent
rm -r defects
cd run
grep -q '"reproducer": *"libfabric-trigger-order.c"' results.jsonl || fail "the record has no name"
expect_exit 0 bash -c "$(sed -n 's/^ \* Build: //p' libfabric-trigger-order.c)"
[ -x repro ] || fail "nothing was built"
