#!/bin/bash
# Certify the verbs link on emulated Soft-RoCE, and judge libfabric's verbs providers there.
# VERBS_PARTS names other runs from verbs-guest.sh; "chain" is a short form of "link".
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"

[ -e "$top_builddir/mb_verbs.la" ] || fail "matchbench was configured without libibverbs"
parts=(first-use link uncached windows)
[ ! -e "$top_builddir/mb_ofi.la" ] || parts+=(fabric rxm rxd)
[ -z "${VERBS_PARTS:-}" ] || read -ra parts <<<"$VERBS_PARTS"

results=$top_builddir/verbs-results
rm -rf "$results"
"$top_srcdir/scripts/with-soft-roce" --timeout 3000 --out "$results" \
    --add "$top_builddir/impl/mpi/tests/.libs/windows" --add "$top_builddir/.libs/libmpi_abi.so.1" \
    --add "$top_builddir/impl/transport/verbs/.libs/first_use_test" --add "$MATCHBENCH" \
    "$top_srcdir/tests/verbs-guest.sh" "$top_builddir/.libs/matchbench" "${parts[@]}"

# field PART TYPE NAME: a text field of that run's first record of this type.
field() {
    sed -n "/^{\"type\": *\"$2\"/{s/.*\"$3\": *\"\([^\"]*\)\".*/\1/p;q}" "$results/$1/results.jsonl"
}

echo
for part in "${parts[@]}"; do
    [ -e "$results/$part.status" ] || fail "no run named $part"
    status=$(cat "$results/$part.status")
    if [ "$part" = windows ] || [ "$part" = first-use ]; then
        if [ "$status" != 0 ] || ! grep -q '^ok: [1-9]' "$results/$part.log"; then
            fail "$part fails on verbs"
        fi
        echo "$part: verbs (Soft-RoCE, emulated): passed"
        continue
    fi
    verdict=$(field "$part" verdict verdict)
    device=$(field "$part" target device)
    echo "$part: $(field "$part" verdict target) on $device (Soft-RoCE, emulated): $verdict"
    [[ $device == rxe0* ]] || fail "$part did not run on rxe0"
    case $part:$status:$verdict in
    link:0:certified) ;;
    link:*) fail "verbs is not certified" ;;
    *:0:*) ;;
    rx?:1:rejected) ;; # a finding about libfabric
    *) fail "$part ended with exit status $status" ;;
    esac
done
echo "The runs other than link are narrowed, so they can reject but not certify."
echo "Results: $results"
