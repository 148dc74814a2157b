#!/bin/bash
# The records name the machine and the settings that ran, and hold no secret.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
command -v jq >/dev/null || skip "jq is not installed"
cd "$scratch"
certify=("$MATCHBENCH" certify shm --only order/equal_sends_keep_order --quick --seed 1)

cat >launch <<'END'
n=$1
shift
for _ in $(seq "$n"); do "$@" & done
wait
END
target() {
    jq -r "select(.type == \"target\") | $2" "$1/results.jsonl"
}
rerun() {
    jq -r '.rerun // empty' "$1/results.jsonl" | head -n 1
}
no_secret_in() {
    if grep -r dummy-secret "$@"; then fail "a secret was written"; fi
}

# A planted fault gives the run a failure, and so a command to run it again.
fault=order/unexpected_reversed
expect_exit 1 env MB_APIKEY=dummy-secret-1 FI_CXI_PROV_KEY_CACHE=1 FI_PLAIN="it's \$(so)" \
    "${certify[@]}" --plant "$fault" --out secrets \
    --launcher "env SITE_TOKEN='dummy-secret 2' UCX_GIVEN=3 FI_AUTH=dummy-secret-4 sh launch {n}"
no_secret_in secrets out
[ "$(target secrets '.settings | .FI_CXI_PROV_KEY_CACHE + .UCX_GIVEN')" = '(withheld)3' ] ||
    fail "a setting is not named"
grep -Fq 'SITE_TOKEN=(withheld)' secrets/junit.xml || fail "the launcher's secret is not named"

# The shell that runs it again gives the settings back, and takes secrets from its own variables.
mkdir bin
# shellcheck disable=SC2016
printf '#!/bin/sh\necho "$FI_PLAIN|$MB_APIKEY|${UCX_GIVEN-}"\n' >bin/matchbench
chmod +x bin/matchbench
[ "$(PATH=$scratch/bin:$PATH MB_APIKEY=mine sh -c "$(rerun secrets)")" = "it's \$(so)|mine|" ] ||
    fail "wrong settings in: $(rerun secrets)"

expect_exit 1 env -i PATH="$PATH" MB_CACHE="$scratch" "${certify[@]}" --plant "$fault" --out bare
[[ $(rerun bare) == "matchbench certify shm "* ]] || fail "not a plain command: $(rerun bare)"

# shellcheck disable=SC2016
expect_exit 3 "${certify[@]}" --out refused \
    --launcher 'SITE_TOKEN=dummy-secret-5 ; echo "$SITE_TOKEN is no good for {n}"; false'
expect_output '\(withheld\) is no good'
no_secret_in out

expect_exit 0 "$MATCHBENCH" bench --with 'MB_APIKEY=dummy-secret-6 shm' --only latency --bytes 8 \
    --quick --rounds 2 --out with
no_secret_in with

# hwloc is told of another machine. The ranks still see that, and the records do not.
facts() {
    jq -c 'if .type == "run" then .hosts[0] | [.cpu, .topology]
        elif .type == "target" then [.ranks[].processor] else empty end' "$1/results.jsonl"
}
cat >other.xml <<'END'
<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE topology SYSTEM "hwloc2.dtd">
<topology version="2.0">
<object type="Machine" cpuset="0x1" complete_cpuset="0x1" nodeset="0x1" complete_nodeset="0x1">
<info name="CPUModel" value="Another CPU"/>
<object type="NUMANode" os_index="0" cpuset="0x1" complete_cpuset="0x1" nodeset="0x1" complete_nodeset="0x1"/>
<object type="PU" os_index="0" cpuset="0x1" complete_cpuset="0x1" nodeset="0x1" complete_nodeset="0x1"/>
</object>
</topology>
END
expect_exit 0 "${certify[@]}" --out plain
HWLOC_XMLFILE=$scratch/other.xml expect_exit 0 "${certify[@]}" --out other
seen=$(facts other)
[ "$seen" = "$(facts plain)" ] || fail "HWLOC_XMLFILE changed the machine: $seen"
HWLOC_XMLFILE=$scratch/other.xml expect_exit 0 "$MATCHBENCH" run -n 1 printenv HWLOC_XMLFILE
