#!/bin/sh
# The runs that tests/verbs.sh makes inside the Soft-RoCE guest. Each leaves its results in a
# folder, and its exit status in FOLDER.status.
# Usage: verbs-guest.sh MATCHBENCH PART...
matchbench=$1
shift

certify() {
    folder=$1
    shift
    started=$(date +%s)
    "$matchbench" certify "$@" --out "$folder"
    echo $? >"$folder.status"
    echo "== $folder: exit status $(cat "$folder.status") after $(($(date +%s) - started)) s"
}

# By default, verbs;ofi_rxm asks for a longer completion queue than rxe makes, and both providers
# register more than 8 MiB.
certify_on_libfabric() (
    export FI_UNIVERSE_SIZE=8
    # shellcheck disable=SC3045 # the guest's shell has it
    ulimit -l unlimited
    certify "$@"
)

# run_program PART RANKS PROGRAM
run_program() {
    mkdir "$1"
    (cd "$1" && timeout 300 "$matchbench" run -n "$2" --target verbs "${matchbench%/.libs/*}/$3") \
        >"$1.log" 2>&1
    echo $? >"$1.status"
    cat "$1.log"
}

for part; do
    case $part in
    link) certify link verbs --timeout 30 ;;
    chain) certify chain verbs --timeout 30 --engine chain --quick --only coll ;;
    uncached)
        MB_PINNED=1M certify uncached verbs --timeout 30 --quick \
            --only 'memory/pages*,memory/fork*,iovec/sides*,death/ends*'
        ;;
    first-use) run_program first-use 6 impl/transport/verbs/.libs/first_use_test ;;
    windows) run_program windows 3 impl/mpi/tests/.libs/windows ;;
    fabric)
        certify_on_libfabric fabric 'fabric:verbs;ofi_rxm' --timeout 30 --quick --only order
        ;;
    rxm | rxd)
        certify_on_libfabric "$part" "ofi:verbs;ofi_$part" --timeout 10 --quick \
            --only 'order,claim/gives*,cancel/frees*,truncate/is_an_error'
        ;;
    *) echo "no part named $part" ;;
    esac
done
