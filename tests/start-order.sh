#!/bin/bash
# Ranks may start the persistent collectives of mb_coll_init() in different orders. The chain engine
# needs an RDMA device, and runs the code of the host engine.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
found=$("$MATCHBENCH" info | awk '$2 == "found" { print $1 }')

# run RANKS TARGET ENGINE COUNT
run() {
    if ! grep -Fxq "$2" <<<"$found"; then
        echo "not run on the $3 engine: $2 is not here"
        return
    fi
    expect_exit 0 "$MATCHBENCH" run -n "$1" --target "$2" "$top_builddir/tests/start_order" "$3"
    expect_output "^ok: $4 collectives"
}

MB_COLL_TASKS=1 run 5 shm host 32
run 3 shm thread 32
run 3 tcp host 32
run 2 ofi:sockets trigger 32
run 2 'ofi:tcp;ofi_rxm' native '[1-9][0-9]*'
