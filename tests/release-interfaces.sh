#!/bin/bash
# A plug-in, a program and a trace of release 1.0 still work, and so do plug-ins built against
# longer structs than today's. The library exports exactly the functions of its public headers.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
release=$top_srcdir/tests/release-1.0
headers=$top_srcdir/impl/include
cd "$scratch"

cc -shared -fPIC -I"$release/include" -o old.so "$release/plugin.c"
expect_exit 0 "$MATCHBENCH" certify plugin:./old.so --quick --only order,probe --out plugin
expect_output '[(][1-9][0-9]* passed, 0 failed'
expect_exit 0 "$MATCHBENCH" certify shm --replay "$release/example.trace" --out trace
expect_output '[(]1 passed, 0 failed'

libraries=$top_builddir/.libs
read -ra compiler <<<"${MB_CC:-cc}" # a library with sanitizers needs them in its program
"${compiler[@]}" -I"$release/include" -o old "$release/program.c" -L"$libraries" \
    -Wl,-rpath,"$libraries" -lmatchbench
for target in shm plugin:./old.so; do
    expect_exit 0 env MB_TARGET=$target "$MATCHBENCH" run -n 3 ./old
    expect_output '^the sum is 3$'
done

# The headers of a later release, in which both kinds of attributes have grown.
cp -R "$headers" later
chmod -R u+w later
sed -i '/^struct mb_\(link_\)\?attr {/,/^};/s/^};/char added[1024], beyond[1 << 20];\n};/' \
    later/matchbench.h later/matchbench/transport.h
cat >later.h <<'END'
#include <matchbench/transport.h>
#include <stdlib.h>
#include <string.h>
#define FILL_ADDED(setup, attr) do { \
    struct mb_setup of_1_0 = *setup; \
    of_1_0.size = offsetof(struct mb_setup, attr_room); \
    if (!MB_ATTR_HAS(setup, attr, added) || MB_ATTR_HAS(setup, attr, beyond) || \
        MB_ATTR_HAS(&of_1_0, attr, added)) \
        abort(); \
    memset(attr->added, 0xff, sizeof attr->added); \
} while (0)
END
sed 's/^ *mb_status status = mb_setup_agree(setup, describe/FILL_ADDED(setup, attr); &/' \
    "$release/plugin.c" >link.c
grep -q FILL_ADDED link.c || fail "the link does not write the added field"
cat >matcher.c <<'END'
static mb_status start(const struct mb_setup *setup, struct mb_attr *attr, void **self)
{
    FILL_ADDED(setup, attr);
    attr->max_context = 1;
    strcpy(attr->library, "a later matcher");
    *self = malloc(1);
    return MB_OK;
}
#define UNUSED (void *)abort
static const struct mb_matcher_ops ops = {sizeof ops, start, free, .progress = UNUSED,
    .send = UNUSED, .recv = UNUSED, .test = UNUSED, .inspect = UNUSED};
const struct mb_transport mb_transport_entry = {sizeof mb_transport_entry, MB_TRANSPORT_ABI,
    "later", .matcher = &ops};
END
for kind in link matcher; do
    cc -shared -fPIC -D_GNU_SOURCE= -Ilater -include later.h -o $kind.so $kind.c
done
expect_exit 0 env MB_TARGET=plugin:./link.so "$MATCHBENCH" run -n 3 ./old
expect_exit 0 env MB_TARGET=plugin:./matcher.so ./old
expect_output '^a later matcher'

cat "$headers"/*.h "$headers"/matchbench/*.h | sed -En 's/^MB_API [^(]*[ *](mb_[a-z_]+)\(.*/\1/p' |
    sort >declared
nm -D --defined-only "$top_builddir/.libs/libmatchbench.so" |
    sed -En 's/.* T (.*)@@MATCHBENCH_.*/\1/p' | sort | diff declared - ||
    fail "impl/libmatchbench.map and the headers disagree"
