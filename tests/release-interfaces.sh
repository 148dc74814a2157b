#!/bin/bash
# The plug-in source and the trace of release 1.0 still work, and the library exports exactly the
# functions of its public headers.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
release=$top_srcdir/tests/release-1.0
headers=$top_srcdir/impl/include
cd "$scratch"

cc -shared -fPIC -I"$headers" -o old.so "$release/plugin.c"
expect_exit 0 "$MATCHBENCH" certify plugin:./old.so --quick --only order,probe --out plugin
expect_output '[(][1-9][0-9]* passed, 0 failed'
expect_exit 0 "$MATCHBENCH" certify shm --replay "$release/example.trace" --out trace
expect_output '[(]1 passed, 0 failed'

cat "$headers"/*.h "$headers"/matchbench/*.h | sed -En 's/^MB_API [^(]*[ *](mb_[a-z_]+)\(.*/\1/p' |
    sort >declared
nm -D --defined-only "$top_builddir/.libs/libmatchbench.so" |
    sed -En 's/.* T (.*)@@MATCHBENCH_.*/\1/p' | sort | diff declared - ||
    fail "impl/libmatchbench.map and the headers disagree"
