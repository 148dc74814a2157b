#!/bin/bash
# A rank on another host reaches the supervisor over IPv6 alone, on the port that a site allows.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
if [ "${1-}" != inside ]; then
    command -v ip >/dev/null || skip "ip is not installed"
    unshare -n sh -c 'ip link set lo up && ip address add fd00::1/64 dev lo' 2>/dev/null ||
        skip "no network namespace with IPv6 can be made here"
    unshare -n bash "$0" inside
    exit
fi
cd "$scratch"
unshare -n sleep 600 &
far=$!
trap 'kill "$far"; rm -rf "$scratch"' EXIT
while [ "$(readlink "/proc/$far/ns/net")" = "$(readlink /proc/self/ns/net)" ]; do sleep 0.05; done
ip link set lo up
ip link add name near type veth peer name far netns "$far"
ip link set near up
nsenter -n -t "$far" sh -c 'ip link set far up && ip address add fd00::2/64 dev far nodad'
cat >launch <<END
n=\$1
shift
for _ in \$(seq "\$n"); do nsenter -n -t $far "\$@" & done
wait
END
certify=("$MATCHBENCH" certify shm --only order/equal_sends_keep_order --quick
    --launcher 'sh launch {n}')

expect_exit 3 "${certify[@]}" --out unreachable
expect_output 'only loopback and link-local addresses'

ip address add fd00::1/64 dev near nodad
expect_exit 0 "${certify[@]}" --out any-port
MB_CONTROL_DEVICE=near MB_CONTROL_PORTS=6000 expect_exit 0 "${certify[@]}" --out one-port
MB_CONTROL_PORTS=6001-6000 expect_exit 2 "${certify[@]}" --out no-port
expect_output 'MB_CONTROL_PORTS=6001-6000'
