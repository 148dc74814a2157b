#!/bin/bash
# An MPI library obeys --device whatever the site's settings say, and is not steered without it.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
if [ "${1-}" != inside ]; then
    for program in jq mpicc.openmpi mpirun.openmpi mpicc.mpich mpiexec.hydra; do
        command -v $program >/dev/null || skip "$program is not installed"
    done
    "$top_srcdir/scripts/with-namespaces" true || skip "cannot make network namespaces"
    "$top_srcdir/scripts/with-namespaces" bash "$(realpath "$0")" inside
    exit
fi
cd "$scratch"
export HOME=$scratch
mkdir .openmpi

certify() {
    rm -rf run
    expect_exit "$1" "$MATCHBENCH" certify --quick --only progress/ping_pong --out run "${@:2}"
}

# takes DEVICE ARG...
takes() {
    certify 0 --device "$@"
    jq -se --arg device "$1" 'any(.type == "traffic" and .device == $device and .crossed)' \
        run/results.jsonl >/dev/null || fail "the traffic did not take: $*"
}

# expect_setting NAME VALUE
expect_setting() {
    local value
    value=$(jq -r --arg name "$1" 'select(.type == "target") | .settings[$name]' run/results.jsonl)
    [ "$value" = "$2" ] || fail "$1 is $value, not $2"
}

UCX_NET_DEVICES=mgmt UCX_TLS=sm,self takes lo mpi:mpich
expect_setting UCX_NET_DEVICES lo
takes 10.77.0.0/24 mpi:mpich --launcher 'ns-hydra -n {n}'
certify 3 mpi:openmpi --device nosuch0
expect_output "head has no device 'nosuch0'"

# The launching host has no eth0.
OMPI_MCA_btl_tcp_if_include=mgmt0 takes eth0 mpi:openmpi --launcher 'ns-mpirun -n {n}'

printf '%s\n' btl=self,vader btl_tcp_if_exclude=lo,eth0 >.openmpi/mca-params.conf
takes eth0 mpi:openmpi --launcher 'ns-mpirun -n {n}'
takes lo mpi:openmpi

# What a file excludes does not clash with keeping a local job on loopback.
printf '%s\n' btl=self,tcp btl_tcp_if_exclude=mgmt,eth oob_tcp_if_exclude=sppp \
    >.openmpi/mca-params.conf
MVP_EXAMPLE=1 PMIX_MCA_example=2 certify 0 mpi:openmpi
expect_setting UCX_NET_DEVICES lo
expect_setting MVP_EXAMPLE 1
expect_setting PMIX_MCA_example 2
rm .openmpi/mca-params.conf

# On a host with an RDMA device, the library makes its own choice.
mount -t tmpfs none /sys/class
mkdir -p /sys/class/infiniband/mlx5_0/ports/{1,2} /sys/class/infiniband/mlx5_0/device/net/lo
echo '1: DOWN' >/sys/class/infiniband/mlx5_0/ports/1/state
echo '4: ACTIVE' >/sys/class/infiniband/mlx5_0/ports/2/state
echo 1 >/sys/class/infiniband/mlx5_0/device/net/lo/dev_port
certify 0 mpi:openmpi
expect_setting UCX_NET_DEVICES null
takes mlx5_0 mpi:openmpi
expect_setting UCX_NET_DEVICES mlx5_0:2
