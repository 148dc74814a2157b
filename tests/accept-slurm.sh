#!/bin/bash
# The example module and batch script, under Environment Modules and a real Slurm with two switches.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
if [ "${1-}" != inside ]; then
    PATH=$PATH:/usr/sbin command -v slurmd munged >/dev/null || skip "Slurm is not installed"
    command -v modulecmd >/dev/null || skip "Environment Modules is not installed"
    "$top_srcdir/scripts/with-namespaces" true || skip "cannot make network namespaces"
    "$top_srcdir/scripts/with-slurm" -n 4 -s 2 bash "$(realpath "$0")" inside
    exit
fi
cd "$scratch"
examples=prefix/share/doc/matchbench/examples
mkdir -p prefix/bin $examples modules/matchbench
printf '#!/bin/sh\nexec "%s" "$@"\n' "$MATCHBENCH" >prefix/bin/matchbench
chmod +x prefix/bin/matchbench
cp "$top_srcdir/examples/modulefile" $examples
ln -s "$PWD/$examples/modulefile" modules/matchbench/1
eval "$(MODULEPATH=$PWD/modules modulecmd bash load matchbench)"
[ "$(command -v matchbench)" -ef prefix/bin/matchbench ] || fail "the module did not set PATH"

for i in 1 2 3 4; do
    ns-slow host$i 100mbit
done
ns-uplink leaf1 50mbit
ACCEPT_OUT=run expect_exit 0 sbatch --nodes=4 --output=log \
    "$top_srcdir/examples/accept.sbatch" tcp --device eth0 --tolerance 25 --soak 0.2
# sbatch --wait would sleep for half a minute between its looks.
expect_exit 0 sh -c 'while squeue --noheader | grep -q .; do sleep 0.3; done; scontrol show job'
expect_output 'JobState=COMPLETED'
[[ -e run/drain.txt && ! -s run/drain.txt ]] || fail "a sound cluster has no empty list"
grep -q '4 cleared' log || fail "$(cat log)"
grep -q '"name":"host3","switch":"leaf2"' run/results.jsonl || fail "topology.conf was not read"
grep -Eq 'over 3 switches: [3-6][.0-9]* MB/s' log || fail "the taper does not show: $(cat log)"
grep -q '"soaked":' run/results.jsonl || fail "nothing soaked"
