#!/bin/bash
# The libfabric and UCX targets take a device by either spelling, keep to it or refuse to open, and
# name what they used. The host is a private one, whose RDMA devices exist only in sysfs.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"

if [ "${1:-}" != inside ]; then
    unshare --mount --net true 2>/dev/null || skip "it needs mount and network namespaces"
    unshare --mount --net bash "$0" inside
    exit
fi
PATH=$PATH:/usr/sbin:/sbin
mount -t sysfs none /sys
ip link set lo up
ip link add eth0 type veth peer name eth1 || skip "it needs veth"
for i in 0 1; do
    ip address add "10.77.$i.1/24" dev "eth$i"
    ip link set "eth$i" up
done
cd "$scratch"

# A sysfs in which the interfaces are real, and the RDMA devices are what add_port makes.
mkdir sys
mount --bind /sys sys
trap 'umount "$scratch/sys" && rm -rf "$scratch"' EXIT
mount -t tmpfs none /sys/class
ln -s "$scratch/sys/class/net" /sys/class/net

# add_port DEVICE PORT STATE: a port that counts loopback's bytes.
add_port() {
    local port=/sys/class/infiniband/$1/ports/$2
    mkdir -p "$port"
    echo "$3" >"$port/state"
    ln -s /sys/class/net/lo/statistics "$port/hw_counters"
}

runs=0
# open STATUS TARGET [OPTION...]
open() {
    runs=$((runs + 1))
    expect_exit "$1" "$MATCHBENCH" certify "${@:2}" --quick --only match/tag_selects \
        --timeout 30 --out "run$runs"
}

# expect_devices LIST: the two ranks' devices, with a space between.
expect_devices() {
    local seen
    seen=$(jq -r 'select(.type == "target") | [.ranks[].device] | join(" ")' "run$runs/results.jsonl")
    # shellcheck disable=SC2053 # the list is a pattern
    [[ $seen == $1 ]] || fail "the ranks' devices are '$seen', not '$1'"
}

command -v jq >/dev/null || skip "it needs jq"
"$MATCHBENCH" info >found
tried=0

if grep -Eq '^ *ucx +found' found; then
    tried=1
    open 0 ucx:tcp
    expect_devices 'lo lo'
    open 0 ucx --device lo
    expect_devices 'lo lo'
    open 3 ucx:sm,self --device lo
    expect_output 'it was to use lo'
    open 3 ucx --device absent0
    expect_output "no device 'absent0'"

    add_port mlx5_0 1 '4: ACTIVE'
    add_port mlx5_0 2 '1: DOWN'
    add_port mlx5_0 3 '4: ACTIVE'
    add_port mlx5_1 1 '1: DOWN'
    open 3 ucx:tcp --device mlx5_0
    expect_output "on 'mlx5_0:1,mlx5_0:3'"
    open 3 ucx --device mlx5_1
    expect_output "no device 'mlx5_1' that is up"
    # With an RDMA device, UCX is left to choose, and its rendezvous takes two rails.
    open 0 ucx:tcp
    expect_devices '*,* *,*'
fi

if grep -Fq 'ofi:tcp;ofi_rxm' found; then
    tried=1
    export FI_PROVIDER_PATH=$top_builddir/tests/picky-provider/.libs
    export PICKY=nics PICKY_INNER='tcp;ofi_rxm'
    add_port fast1 1 '1: DOWN'
    add_port fast1 2 '4: ACTIVE'
    add_port slow0 1 '4: ACTIVE'
    add_port slow0 2 '4: ACTIVE'
    open 0 ofi:picky
    expect_devices 'fast0 fast1'
    open 0 ofi:picky --device fast1
    expect_devices 'fast1 fast1'
    open 0 fabric:picky --device fast1:2
    expect_devices 'fast1:2 fast1:2'
    for port in fast1:1 slow0:2; do
        open 3 ofi:picky --device $port
        expect_output "cannot keep to '$port'"
    done
    for provider in opx psm3; do
        open 3 ofi:$provider --device hfi1_0
        expect_output 'shared memory within a host'
    done
    FI_EFA_ENABLE_SHM_TRANSFER=1 open 3 ofi:efa --device rdmap0s6
    expect_output 'only with FI_EFA_ENABLE_SHM_TRANSFER=0'
fi
[ "$tried" = 1 ] || skip "neither UCX nor libfabric is installed"
