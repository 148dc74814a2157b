#!/bin/bash
# Each case that calls UCP has a planted fault, which tests/selftest.sh shows to be caught. Here:
# the other version of the protocols is really tried and costs no verdict, a fault spoils only its
# own area, and no program is linked with UCX.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
cd "$scratch"
ulimit -c 0
command -v jq >/dev/null || skip "jq is not installed"
"$MATCHBENCH" info >found
grep -Eq '^ *ucx +found' found || skip "UCX is not installed"

for program in matchbench matchbench-rank; do
    file=$top_builddir/.libs/$program
    [ -e "$file" ] || file=$top_builddir/$program
    readelf -d "$file" >needed
    grep -q libmatchbench needed || fail "$file is not the program"
    ! grep -E 'libuc[pst]' needed || fail "$program is linked with UCX"
done

cases=$("$MATCHBENCH" certify --list --only 'ucx_*' | grep -Ec '^ *ucx_[a-z]+/')
faults=$("$MATCHBENCH" selftest --list --only 'ucx_*' | wc -l)
[ "$cases" = $((2 * faults)) ] || fail "$faults faults for $cases cases in two versions"

# failures FOLDER: the case, the version and whether it is required, for each failure.
failures() {
    jq -r 'select(.type == "case" and .outcome == "fail") |
        "\(.case) \(.variant.protocol) \(.required)"' "$1/results.jsonl" | sort -u | xargs
}

for version in n:1:2 y:2:1; do
    IFS=: read -r setting own other <<<"$version"
    expect_exit 1 env UCX_PROTO_ENABLE="$setting" "$MATCHBENCH" certify ucx --out "$setting" \
        --only ucx_stream/poll,ucx_protocol/stream_poll,ucx_am/ids --variant size=8 \
        --plant ucx_stream/no_user_data
    [ "$(failures "$setting")" = "ucx_protocol/stream_poll $other false ucx_stream/poll $own true" ] ||
        fail "with UCX_PROTO_ENABLE=$setting: $(failures "$setting")"
    [ "$(jq -c 'select(.type == "verdict") | .areas | with_entries(select(.value == "rejected")) |
        keys' "$setting/results.jsonl")" = '["streams"]' ] || fail "other areas than streams fail"
done

expect_exit 3 "$MATCHBENCH" certify shm --out shm --only message --plant ucx_am/short_id
expect_output 'needs UCX as its target'
