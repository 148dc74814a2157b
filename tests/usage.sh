#!/bin/bash
# The command line: mistakes, help, info, the manual pages and completion.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
cd "$scratch"

# refused PATTERN ARG...: the arguments are a usage error, with this message.
refused() {
    expect_exit 2 "$MATCHBENCH" "${@:2}"
    expect_output "$1"
}

refused '^Usage: matchbench COMMAND'
refused "did you mean 'certify'" cerify
refused "did you mean '--quick'" certify --qick
refused "did you mean '--quick'" bench -quick
refused "did you mean 'shm'" certify smh
refused "did you mean 'mpi:openmpi'" bench openmpi
refused "did you mean 'mpi:mpich'" certify mpi:mipch
refused "did you mean 'order'" certify shm --only odrer
refused "no variant has the key 'wildcrad'; did you mean 'wildcard'" certify --list --variant wildcrad=tag
refused "arrival is one of expected, unexpected, not 'late'$" certify shm --variant arrival=late
refused "size is a number or a range" certify shm --variant size=large
refused "write size=8\|64" certify shm --variant 'size=8 size=64'
refused "did you mean 'strict'" certify --list --profile stirct
for far in frobnicate 'certify --frobnicate' 'certify -x' 'certify --only frobnicate' \
    'certify --engine frobnicate' 'certify --profile frobnicate' 'certify --variant frobnicate=1'; do
    # shellcheck disable=SC2086
    refused 'frobnicate|-x' $far
    ! grep -E 'did you mean|nearest' out || fail "a hint that is not near, for: $far"
done
refused 'plug-in' certify plugin:/no/such/file.so
refused '--out needs a value' certify --out
refused '--quick takes no value' certify --quick=yes
refused '--only has an empty entry' certify --only order,,probe
refused '-n must be at least 2' certify -n 1
refused '-n must be at most 4096' run -n 5000 true
refused '-n takes a whole number' run -n two true
refused '--timeout takes a number' certify --timeout nan
refused '--launcher needs \{n\}' certify --launcher 'srun -n 2'
refused 'is not a subnet' certify tcp --device 10.1.0.0/33
refused 'is not a subnet' run -n 2 --device 10.1.0/16 true
refused "takes a name .*, not '--quick'" bench --device --quick
refused "takes a name .*, not 'eth0 eth1'" bench --device 'eth0 eth1'
for device in mlx5_0:1 10.1.0.0/16 fd77::/64 /dev/card0 ../card0; do
    expect_exit 0 "$MATCHBENCH" bench --list --device $device
done
refused "did you mean 'order/rare_swap'" bench --plant order/rare_swp
refused 'one value for queue' bench --where queue=posted,queue=unexpected
refused "did you mean 'host'" bench --where engine=hots
refused 'ranks is from 2 to 4096' bench --where ranks=5000
refused 'run needs -n' run true
refused 'run needs PROGRAM' run -n 2
refused "no program 'no-such-program'" run -n 2 no-such-program
refused "info does not expect 'shm'" info shm
refused 'started by certify and bench' rank
MB_BIND=cor refused "MB_BIND=cor.*did you mean 'core'" info
[ "$(ls)" = out ] || fail "a usage error left files: $(ls)"

expect_exit 0 "$MATCHBENCH" info --settings
expect_output '^MB_TARGET +auto '
expect_exit 0 "$MATCHBENCH" info
expect_output '^  shm +found'
expect_output '^  topology +packages [1-9]'
! grep -q $'\033' out || fail "colour in output that is not a terminal"
expect_exit 0 "$MATCHBENCH" --version
expect_output '^matchbench [0-9]+\.[0-9]+\.[0-9]+$'

if command -v script >/dev/null; then
    TERM=xterm NO_COLOR='' expect_exit 0 script -qec "'$MATCHBENCH' info" /dev/null </dev/null
    expect_output $'\033\\[32mfound'
    TERM=xterm NO_COLOR=1 expect_exit 0 script -qec "'$MATCHBENCH' info" /dev/null </dev/null
    ! grep -q $'\033' out || fail "colour in spite of NO_COLOR"
fi

for command in $("$MATCHBENCH" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\).*/\1/p'); do
    expect_exit 0 "$MATCHBENCH" "$command" --help
    expect_output "^  matchbench $command"
    while read -r option; do
        grep -qF -- ".B \\&${option//-/\\-}" "$top_builddir/man/matchbench-$command.1" ||
            fail "the manual page of $command lacks $option"
    done < <(sed -n 's/^  \(-[-a-z]*\).*/\1/p' out)
done

# completes LINE WORD: bash offers this word at the end of the line.
completes() {
    COMP_LINE="matchbench $1" COMP_POINT=$((11 + ${#1})) COMP_WORDBREAKS=': ' _matchbench "$MATCHBENCH"
    [[ " ${COMPREPLY[*]} " == *" $2 "* ]] || fail "'$1' completes to '${COMPREPLY[*]}', not $2"
}
# shellcheck source=cli/completion/matchbench
. "${top_srcdir:?}/cli/completion/matchbench"
completes cer certify
completes 'certify --pro' --profile
completes 'certify --profile st' strict
completes 'bench --quick s' shm
completes 'certify --only ord' order
completes 'bench --only latency,ban' latency,bandwidth
completes 'trend --only lat' latency
completes 'report --format p' pdf
completes 'help rep' report
completes 'run --target t' tcp
