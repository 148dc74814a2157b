#!/bin/bash
# accept among namespaces: its verdicts and files, agents, resuming, and what it refuses.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
if [ "${1-}" != inside ]; then
    "$top_srcdir/scripts/with-namespaces" true || skip "cannot make network namespaces"
    PATH=$PATH:/usr/sbin command -v nft >/dev/null || skip "nft is not installed"
    "$top_srcdir/scripts/with-namespaces" -n 6 bash "$(realpath "$0")" inside
    exit
fi
cd "$scratch"
accept=("$MATCHBENCH" accept tcp --device eth0 --timeout 2 --hosts 'host[1-7]')
chosen=(--launcher 'ns-launch -w {hosts} {n}')

# refused PATTERN ARG...
refused() {
    expect_exit 2 "$MATCHBENCH" accept "${@:2}"
    expect_output "$1"
}

# holds FILE TEXT
holds() {
    [ "$(cat "$1")" = "$2" ] || fail "$1 holds '$(cat "$1")', not '$2': $(cat out)"
}

refused 'two hosts or more' tcp "${chosen[@]}"
refused "'n\[2-1\]' is not a list" tcp --hosts 'n[2-1]'
refused "'n;true' is not a host's name" tcp --hosts 'n;true'
refused 'needs --launcher' tcp --hosts a,b
refused 'needs \{hosts\}' mpi --hosts a,b --launcher 'ns-launch {n}'
refused 'need --out' tcp --hosts a,b --resume
refused 'has none of the hosts' tcp --hosts a,b --topology /dev/null
printf '[hosts]\nline rate = 90\n' >site.ini
refused 'line 2.*such as 90%' tcp --hosts a,b --profile site.ini

# On a host with no GPU, only the trials in device memory fail.
cat >one-gpu-short <<'END'
#!/bin/bash
[ "$(hostname)" != host3 ] || export STAND_IN_GPUS=0
exec "$@"
END
chmod +x one-gpu-short
LD_LIBRARY_PATH=$top_builddir/tests/stand-in-gpu/.libs expect_exit 1 "${accept[@]}" --hosts 'host[1-4]' \
    --launcher "ns-launch -w {hosts} {n} $PWD/one-gpu-short" --memory cuda --quick --tolerance 90 --out gpus
holds gpus/drain.hostlist host3
expect_output 'host3 .*on eth0 \(cuda\), .*cuda memory is absent'

# There is no host7. host6 only differs, and the profile forbids that.
for i in 1 2 3 4 5 6; do
    ns-slow host$i 100mbit
done
ns-slow host2 50mbit
ns-corrupt host4
ip -n host6 link set mgmt0 mtu 1400
printf '[hosts]\nalike = mtu\nport errors = 0\nline rate = 0.1%%\n' >site.ini
accept+=(--tolerance 25 --profile site.ini --out run)
expect_exit 1 "${accept[@]}" "${chosen[@]}"
cut -d: -f1 run/drain.txt >kinds
holds kinds $'host2 slow\nhost4 corrupts data\nhost6 differs\nhost7 never starts'
holds run/drain.hostlist 'host[2,4,6-7]'
holds run/cleared.hostlist 'host[1,3,5]'
expect_output "^  scontrol update NodeName=host4 State=DRAIN Reason='matchbench: corrupts data'"
expect_output 'congestion slows a quiet pair'
grep -q 'tests="8" failures="4" errors="0"' run/junit.xml || fail "junit.xml counts otherwise"
grep -q 'href="#host-host2"' run/report.html || fail "the map lacks host2"
[ "$(grep -c '^{"type":"host"' run/results.jsonl)" = 7 ] || fail "not a record for each host"
expect_exit 2 "$MATCHBENCH" report run
expect_exit 2 "${accept[@]}" "${chosen[@]}" --resume --device mgmt0
expect_output 'differs in its adapters'

# A repaired host is retested beside two others, by agents, and the rest of the verdict stands.
ns-mend host4
ns-slow host4 100mbit
"${accept[@]}" "${chosen[@]}" --hosts host1,host3,host4 --retest host4 >stopped 2>&1 &
until grep -qE 'pairs|hosts:' stopped; do sleep 0.05; done
kill -STOP $!
expect_exit 2 "${accept[@]}" "${chosen[@]}" --resume
expect_output 'still going on'
kill -INT $!
kill -CONT $!
wait $! || true
grep -q '^host4 ' run/unjudged.txt || fail "a stopped retest judged host4: $(cat stopped)"
expect_exit 1 "${accept[@]}" --hosts host1,host3,host4 --resume --launcher 'ns-launch -w host1,host3,host4 {n}'
holds run/drain.hostlist 'host[2,6-7]'
holds run/unjudged.txt ''

# A launcher that ignores {hosts}, or starts nothing, is no host's fault.
for launcher in ': {hosts}; ns-launch {n}' 'false {n}'; do
    expect_exit 3 "$MATCHBENCH" accept tcp --hosts 'host[1-3]' --launcher "$launcher" --out none
    expect_output '0 cleared, 0 to drain, 3 not judged'
    rm -r none
done
[ -z "$(for i in 1 2 3 4 5 6; do ip netns pids host$i; done)" ] || fail "left behind: $(ps ax)"
