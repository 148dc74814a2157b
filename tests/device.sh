#!/bin/bash
# The port counters prove --device on every host and in both directions, or the run does not pass.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
if [ "${1-}" != inside ]; then
    command -v jq >/dev/null || skip "jq is not installed"
    "$top_srcdir/scripts/with-namespaces" true || skip "cannot make network namespaces"
    "$top_srcdir/scripts/with-namespaces" -n 3 bash "$(realpath "$0")" inside
    exit
fi
cd "$scratch"
between=(--launcher 'ns-launch {n}')

# certify STATUS CROSSED ARG...: a short run, each of whose traffic records says CROSSED.
certify() {
    rm -rf run
    expect_exit "$1" "$MATCHBENCH" certify --verbose --quick --only progress/ping_pong --out run "${@:3}"
    local crossed
    crossed=$(jq 'select(.type == "traffic") | .crossed' run/results.jsonl | sort -u)
    [ "$crossed" = "$2" ] || fail "crossed is '$crossed', not '$2', for: ${*:3}"
}

certify 0 true tcp --device lo
certify 3 false shm --device lo
certify 3 false tcp --device mgmt
certify 3 '' shm --device nosuch0
expect_output "head has no device 'nosuch0'"

# Another job's traffic on the same port is no proof.
"$MATCHBENCH" certify --verbose tcp --only 'soak*' --soak 600 --device lo --out other >/dev/null 2>&1 &
until grep -qs '"type":"traffic"' other/results.jsonl; do
    kill -0 $! || fail "the other job has ended"
    sleep 0.1
done
expect_exit 3 "$MATCHBENCH" certify --verbose shm --quick --only progress/ping_pong --device lo --out shared
expect_output 'not shown to have taken the device lo'
kill -INT $!
wait $! || true

certify 0 true tcp --device 10.78.0.0/24 "${between[@]}"
[ "$(jq -r 'select(.type == "traffic") | .device' run/results.jsonl)" = 10.78.0.0/24 ] ||
    fail "the record does not name the device that was asked for"

# An RDMA device's name stands for its interface too.
cat >rdma <<'END'
#!/bin/sh -e
mount -t tmpfs none /sys/class
device=/sys/class/infiniband/mlx5_0
mkdir -p $device/ports/1 $device/device/net/mgmt0
echo '4: ACTIVE' >$device/ports/1/state
echo 0 >$device/device/net/mgmt0/dev_port
exec "$@"
END
chmod +x rdma
certify 0 true tcp --device mlx5_0 --launcher 'ns-launch {n} ./rdma'
expect_output '^tcp: .* on mgmt0$'
certify 3 '' tcp --device mlx5_0:2 --launcher 'ns-launch {n} ./rdma'
expect_output "has no device 'mlx5_0:2'"

# Only what host3 sends takes another way, so ranks 0 and 1 alone would see nothing wrong.
for i in 1 2; do
    ip -n host3 route add 10.77.0.$i/32 via 10.78.0.$i dev mgmt0
    ns-on host$i sh -c 'echo 0 | tee /proc/sys/net/ipv4/conf/*/rp_filter'
done
certify 0 true tcp --device eth0 "${between[@]}"
expect_exit 3 "$MATCHBENCH" certify --verbose tcp --quick --only senders -n 3 --device eth0 "${between[@]}" \
    --out third
expect_output 'eth0 did not count the payload'

ip -n host1 route add 10.77.0.2/32 via 10.78.0.2 dev mgmt0
certify 3 false tcp --device eth0 "${between[@]}"

ip -n host2 link del eth0
certify 3 '' auto --device eth0 "${between[@]}"
expect_output "host2 has no device 'eth0'"
