#!/bin/bash
# The supervisor with a small /dev/shm, a full disk, and a read-only output folder.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"

if [ "${1-}" != inside ]; then
    for how in --mount '--mount --map-root-user'; do
        read -ra options <<<"$how"
        if unshare "${options[@]}" mount -t tmpfs none "$scratch" 2>/dev/null; then
            unshare "${options[@]}" bash "$0" inside
            exit
        fi
    done
    skip "this user cannot make a mount namespace"
fi

cd "$scratch"
mkdir full read-only
mount -t tmpfs -o size=16m none /dev/shm
mount -t tmpfs -o size=8k none full
mount -t tmpfs -o ro none read-only
trap 'umount full read-only; rm -rf "$scratch"' EXIT
certify=("$MATCHBENCH" certify shm --quick --only 'senders,order/equal*')

expect_exit 0 "${certify[@]}" --out small-shm

expect_exit 3 "${certify[@]}" --out read-only/results
expect_output 'read-only/results: Read-only file system'

expect_exit 3 "$MATCHBENCH" certify shm --quick --only capability,claim,order --out full/results
expect_output 'cannot write full/results/results.jsonl: No space left on device'
cp -r full/results saved
expect_exit 0 "$MATCHBENCH" report saved
expect_output "the run is incomplete"
grep -Eq "[1-9][0-9]* passed" saved/certificate.html || fail "the records that did fit are not shown"
