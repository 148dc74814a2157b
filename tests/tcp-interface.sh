#!/bin/bash
# Which interface the tcp link takes between two network namespaces.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
hosts=$top_srcdir/scripts/with-namespaces
"$hosts" true || skip "cannot make network namespaces"
cd "$scratch"

# run_after STATUS SETUP [OPTION...]: a short run, after the shell commands SETUP on fresh hosts.
run_after() {
    rm -rf run
    expect_exit "$1" "$hosts" sh -ec "$2"'; exec "$@"' sh "$MATCHBENCH" certify --verbose tcp --quick \
        --only progress/ping_pong --launcher 'ns-launch {n}' --out run "${@:3}"
}

run_after 0 'export MB_TCP_INTERFACE=10.78.0.0/16'
expect_output '^tcp: .* on mgmt0$'

# An address that both hosts have leads nowhere, so eth0 is passed over.
run_after 0 'ip -n host1 address flush eth0; ip -n host1 address add 172.17.0.1/16 dev eth0
    ip -n host2 address flush eth0; ip -n host2 address add 172.17.0.1/16 dev eth0'
expect_output '^tcp: .* on mgmt0$'

if [ -e /proc/net/if_inet6 ]; then
    run_after 0 'ip -n host1 address add fd77::1/64 dev eth0 nodad
        ip -n host2 address add fd77::2/64 dev eth0 nodad' --device fd77::/64
    expect_output '^tcp: .* on eth0$'
fi

run_after 3 true --device lo
expect_output 'no interface lo .* that other hosts can reach'
run_after 2 true --device 10.78.0.0/33
expect_output 'is not a subnet'
