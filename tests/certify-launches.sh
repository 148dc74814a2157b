#!/bin/bash
# A launch that fails once is tried again, and one that keeps failing is never a skip.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
cd "$scratch"

cat >launch <<'END'
echo >>launches
case " $FAILING " in *" $(wc -l <launches) "*) echo 'no step can be created' >&2 && exit 1 ;; esac
for _ in $(seq "$1"); do (shift && exec "$@") & done
wait
END

# certify STATUS TARGET FAILING: FAILING has the numbers of the launches that fail.
certify() {
    : >launches
    expect_exit "$1" env FAILING="$3" "$MATCHBENCH" certify "$2" --verbose --profile basic --quick --seed 1 \
        --only order/equal_sends_keep_order --launcher 'sh ./launch {n}'
}

# A libfabric provider runs once for each way of carrying the source, and may lawfully lack one.
target=shm passes=1
if "$MATCHBENCH" info | grep -Eq '^ *ofi:tcp;ofi_rxm +found'; then
    target='ofi:tcp;ofi_rxm' passes=2
fi
certify 0 "$target" ''
last=$(wc -l <launches)
certify 0 "$target" "$last"
[ "$(grep -c '^  pass ' out)" = "$passes" ] || fail "a launch that failed once cost a case"
certify 3 "$target" "$(seq -s ' ' "$last" 99)"
expect_output 'no step can be created'
