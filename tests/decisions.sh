#!/bin/bash
# A run ends in what to do: defects, applications, waivers, a second judgement, and settings.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
cd "$scratch"
ulimit -c 0

# holds FILE FILTER: some record fits.
holds() {
    jq -es "any(.[]; $2)" "$1" >/dev/null || fail "$1 has no record with $2"
}

# A defect that no list has, under a name that is not markup.
planted=(--plant framing/every_message --only 'message/arrives_whole,message/round_sizes' --quick --seed 1)
expect_exit 1 "$MATCHBENCH" certify '<b>Ours=shm' "${planted[@]}" --site 'Hall <7>' --operator Operations --out first
expect_output '^<b>Ours, shm: rejected under profile mpi'
expect_output '^  - \[rejects: wrong data in correct programs\]'
[ "$(wc -l <out)" -le 30 ] || fail "the summary is too long"
grep -qF "Cases: $(sed -n 's/.*under profile mpi (\(.*\))$/\1/p' out)." first/report.html ||
    fail "the page and the terminal count differently"
holds first/results.jsonl '.type == "defect" and .effect == "wrong-data" and .rejects and (.known | not)'
holds first/results.jsonl '.type == "verdict" and .areas.messages == "rejected"'
grep -q 'Hall &lt;7&gt;.*Operations' first/certificate.html || fail "the certificate has no site and operator"
! grep -q '<b>Ours' first/*.html || fail "a name became markup"
grep -q 'matchbench certify shm --only' first/bug-reports/*.md || fail "no bug report says how to see it"

# The draft waives nothing until it is approved, and then just what it names.
expect_exit 1 "$MATCHBENCH" report first --profile first/waivers.ini --out draft
sed -i 's/^approved by =/& Operations/' first/waivers.ini
expect_exit 0 "$MATCHBENCH" report first
grep -q 'approved by = Operations' first/waivers.ini || fail "report overwrote the approved waivers"
expect_exit '[03]' "$MATCHBENCH" report first --profile first/waivers.ini --out approved
holds approved/results.jsonl '.type == "verdict" and .verdict == "incomplete" and .defects == []'
expect_exit 1 "$MATCHBENCH" report approved --profile mpi --out withdrawn
expect_exit 2 "$MATCHBENCH" report first --profile mpi --out first

printf '[require]\nareas = collectives\n' >areas.ini
expect_exit 0 "$MATCHBENCH" report first --profile areas.ini --out areas
expect_output 'not required by the profile: wrong data'
printf '[settings]\nMB_UNEXPECTED_LIMIT = 1M\n[limit]\nbench = latency\nat most = 1 s\n' >unmet.ini
cat areas.ini >>unmet.ini
expect_exit 3 "$MATCHBENCH" report first --profile unmet.ini --out unmet
expect_output "did not run with the profile's value of MB_UNEXPECTED_LIMIT"

# Settings reach the records from a profile, a file as an editor saves it, and the command line.
printf '[settings]\nexport One_Name = "a b"\nSECOND = 1\n' >with.ini
printf '\357\273\277# ours\r\nexport THIRD='"'x;y'"' # why\r\n' >with.env
expect_exit 0 "$MATCHBENCH" certify shm --only empty --profile with.ini --with with.env --with 'FOURTH=c,d e' --out with
holds with/results.jsonl '.settings | .One_Name == "a b" and .THIRD == "x;y" and .FOURTH == "c,d e"'
expect_exit 3 "$MATCHBENCH" certify shm --only empty --profile with.ini --with SECOND=2
# shellcheck disable=SC2016 # The file must not be run.
echo 'A=$(touch ran)' >bad.env
expect_exit 2 "$MATCHBENCH" certify shm --with bad.env
expect_output 'bad.env, line 1'
[ ! -e ran ] || fail "a file of settings was run"
expect_exit 2 "$MATCHBENCH" certify a=shm a=tcp
expect_exit 2 "$MATCHBENCH" certify shm --application absent

expect_exit 1 "$MATCHBENCH" advise shm "${planted[@]}" --out hopeless
expect_output '^No setting was'
[ ! -e hopeless/settings.env ] || fail "there is advice with no cure"

command -v mpicc.openmpi >/dev/null || skip "Open MPI is not installed"
for call in Recv Barrier; do
    echo "int MPI_$call(void); int main(void) { return MPI_$call(); }" >"$call.c"
    mpicc.openmpi "$call.c" -o "$call"
done
overrun=(mpi:openmpi --profile strict --only truncate/is_an_error --quick --seed 1)
expect_exit 0 "$MATCHBENCH" advise "${overrun[@]}" --application Recv --application Barrier --out advice
holds advice/before/results.jsonl '.type == "defect" and .touches == ["Recv"] and (.workaround | test("single_copy|smsc"))'
expect_output 'bandwidth, 1 MiB: from'
grep -q '<table class="choice"' advice/report.html || fail "the report has no table to choose from"
expect_exit 0 "$MATCHBENCH" certify "${overrun[@]}" --with advice/settings.env
# shellcheck disable=SC2016 # The inner shell expands it.
expect_exit 0 bash -c '. advice/settings.env && exec "$@"' bash "$MATCHBENCH" certify "${overrun[@]}"
expect_exit 0 "$MATCHBENCH" report advice/before --application with.ini
expect_output '^with.ini on Open MPI .*: cannot tell'
