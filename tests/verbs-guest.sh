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

for part; do
    case $part in
    link) certify link verbs --timeout 30 --engine chain ;;
    chain) certify chain verbs --timeout 30 --engine chain --quick --only coll ;;
    uncached)
        MB_VERBS_CACHE=off MB_PINNED=1M certify uncached verbs --timeout 30 --quick \
            --only 'memory/pages*,memory/fork*,iovec,death'
        ;;
    fabric) certify fabric 'fabric:verbs;ofi_rxm' --timeout 30 --quick --only order,death ;;
    rxm | rxd)
        certify "$part" "ofi:verbs;ofi_$part" --timeout 10 --quick \
            --only capability,order,probe,claim,cancel,truncate
        ;;
    *) echo "no part named $part" ;;
    esac
done
