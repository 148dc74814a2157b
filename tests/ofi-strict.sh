#!/bin/bash
# The ofi matcher under a provider that demands what real adapters demand; proof that the provider
# catches each violation; and proof that each case of the group "ofi" catches a lie.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"

strict=$top_builddir/tests/strict-provider
export FI_PROVIDER_PATH=$strict/.libs
ulimit -c 0
cd "$scratch"

"$MATCHBENCH" info >found
grep -Fq 'ofi:tcp;ofi_rxm' found || skip "libfabric has no tcp;ofi_rxm here to wrap"

expect_exit 0 "$strict/violate" none
while read -r way demand; do
    timeout 60 "$strict/violate" "$way" >out 2>&1 && fail "the violation '$way' went unnoticed"
    expect_output "violation: .*$demand"
done <<'END'
no-context has a context
shared-context one operation at a time
short-context whole fi_context2
unregistered live registration
empty-unregistered live registration
unbound bound before
disabled enabled before
outside inside its registration
access allows the access
released stays registered
still-bound closed before
iovec iov_limit
inject inject_size
tag within mem_tag_format
mask whole fields
END

runs=0
# certify STATUS CASES [OPTION...]: a quick run of those cases.
certify() {
    runs=$((runs + 1))
    expect_exit "$1" "$MATCHBENCH" certify --verbose ofi:strict --quick --seed 1 --out "run$runs" --only "${@:2}"
}

# The inner provider's own defects are left out: they lie in truncation, in discarding a large
# message, and in FI_DELIVERY_COMPLETE for a short one.
certify 0 'cancel,capability,claim,complete,context,empty,flood,match,order,probe,rma,self,threads'
certify 0 'ofi/[!d]*,ofi/directed_receive'
certify 0 'ofi/delivery_complete_means_placed' --variant size=1M..

expect_exit 0 "$MATCHBENCH" certify --verbose fabric:strict --quick --seed 1 --out run0 --only 'order/small*'

while read -r lie case options; do
    # shellcheck disable=SC2086 # options is a list of words
    STRICT_LIE=$lie certify 1 "ofi/$case" $options
    expect_output "FAIL ofi/$case"
done <<'END'
bit every_tag_bit_counts
mask ignore_masks
directed directed_receive --variant size=8
data remote_cq_data
flags completion_flags
inject inject_size --variant size=24 --timeout 1
early completion_frees_the_buffer --variant size=8
early transmit_complete_needs_no_sender --variant size=8 --timeout 1
early delivery_complete_means_placed --variant size=1M..
END

if grep -h 'violation:' run*/results.jsonl; then
    fail "the matcher broke a demand of the strict provider"
fi
