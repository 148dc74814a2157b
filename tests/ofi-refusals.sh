#!/bin/bash
# What a libfabric provider lawfully refuses is a skip that quotes it, and a fault is never one.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"

export FI_PROVIDER_PATH=$top_builddir/tests/picky-provider/.libs
cd "$scratch"
"$MATCHBENCH" info >found
if ! grep -Fq 'ofi:tcp;ofi_rxm' found || ! grep -Fq ofi:sockets found; then
    skip "libfabric has no tcp;ofi_rxm and sockets here to wrap"
fi

runs=0
# certify STATUS TRAIT CASES [OPTION...]: a quick run of those cases and a plain one, on a provider
# with that trait.
certify() {
    runs=$((runs + 1))
    PICKY=$2 expect_exit "$1" "$MATCHBENCH" certify --verbose ofi:picky --quick --seed 1 --timeout 30 \
        --out "run$runs" --only "match/tag_selects,$3" "${@:4}"
}

# expect_skips WORDS CASE...: each was a skip that quotes the words.
expect_skips() {
    local name
    for name in "${@:2}"; do
        expect_output "skip $name .*$1"
    done
}

export PICKY_INNER=sockets
schedules=coll/trigger_operators,coll/trigger_isolated,coll/trigger_concurrent
certify 0 no-work "coll/trigger_once,coll/trigger_in_order,coll/trigger_hard*,$schedules"
expect_skips 'FI_QUEUE_WORK: Function not implemented' \
    coll/trigger_{once,in_order,hardware_offload,operators,isolated,concurrent}

# Deferred sends are still tested where a receive cannot wait.
certify 0 no-late-recv coll/trigger_never_early,coll/trigger_isolated
expect_output 'pass coll/trigger_never_early'
expect_skips 'Invalid argument, for a receive at threshold 1' coll/trigger_isolated

certify 0 no-late-send coll/trigger_once,coll/trigger_never_early
expect_skips 'No space left' coll/trigger_{once,never_early}

certify 0 few-counters coll/trigger_chained
expect_skips 'fi_cntr_open: No space left' coll/trigger_chained
# In the middle of a collective, the other members cannot be called back, so the ranks end.
certify 0 few-counters coll/trigger_wraps
expect_skips 'fi_cntr_open: No space left' coll/trigger_wraps

certify 0 one-endpoint coll/trigger_chained,coll/trigger_operators
expect_skips 'fi_endpoint: Device or resource busy' coll/trigger_{chained,operators}

certify 1 work-breaks coll/trigger_chained,coll/trigger_isolated
expect_output 'FAIL coll/trigger_chained'
expect_output '(FAIL|advisory) coll/trigger_isolated'

export PICKY_INNER='tcp;ofi_rxm'
certify 0 no-join 'coll/native_[oic]*'
expect_skips 'fi_join_collective: Invalid argument' \
    coll/native_{operators,isolated,concurrent,independent_progress}

certify 0 small-regions 'rma/put_fills*,rma/many*' --variant size=8K..
expect_skips 'fi_mr_reg: Cannot allocate memory' rma/put_fills_the_whole_window \
    rma/many_at_once_are_each_counted

certify 0 no-threads threads/share_receives
expect_skips threads threads/share_receives

certify 0 no-directed match/tag_selects
expect_output 'pass match/tag_selects source=tag'
expect_skips 'does not offer FI_DIRECTED_RECV' match/tag_selects

certify 3 info-breaks match/tag_selects
expect_output 'fi_endpoint: Function not implemented'

certify 0 mute-order order/equal_sends_keep_order
expect_output 'pass order/equal_sends_keep_order'
grep -q 'order=unreported' "run$runs/results.jsonl" || fail "the missing bit is not on record"

certify 0 data-if-asked ofi/remote_cq_data
expect_output 'pass ofi/remote_cq_data source=data'

certify 0 echo-local match/tag_selects
mode=$(grep -o -m 1 'mr_mode=[0-9a-fx]*' "run$runs/results.jsonl")
(((${mode#*=} & 4) == 0)) || fail "FI_MR_LOCAL is on, though the provider does without"
