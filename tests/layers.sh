#!/bin/bash
# Includes point down the layers that docs/architecture.md draws. Unit tests may include anything.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
cd "$top_srcdir"

# may_include FOLDER [OTHER...]: beside its own headers, the public ones and impl/util's.
may_include() {
    local allowed
    allowed=$(IFS='|' && echo "$*")
    grep -rE --include='*.[ch]' --exclude='*_test.[ch]' --exclude='inject_fixture.[ch]' --exclude='rig_fixture.[ch]' '^#include "' "$1" >"$scratch/all" ||
        fail "no includes were found in $1"
    if grep -E '#include "(bench|cli|conformance|harness|impl|results|support|tests)/' "$scratch/all" |
        grep -vE "#include \"($allowed|impl/util)/"; then
        fail "$1 may include only from: $* impl/util"
    fi
}

may_include cli bench conformance harness results support
may_include bench harness results support
may_include conformance harness results support impl/transport/ofi
may_include harness results support impl/runtime
may_include results support
may_include support
may_include impl/mpi
may_include impl/coll impl/endpoint impl/base
may_include impl/endpoint impl/proto impl/runtime impl/transport/shm impl/base
may_include impl/proto impl/match impl/transport/self impl/base
may_include impl/runtime impl/base
may_include impl/transport
may_include impl/match
may_include impl/base
may_include impl/util
