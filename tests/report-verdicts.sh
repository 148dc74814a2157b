#!/bin/bash
# matchbench report judges the records again, and the certificate names what really ran.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
cd "$scratch"

mkdir sound
cat >sound/results.jsonl <<'END'
{"type":"run","format":1,"command":"matchbench certify t --with ' --thorough'","hosts":[{"name":"idle"},{"name":"n1"},{"name":"n2"},{"name":"n3"}]}
{"type":"target","target":"t","path":"pml=ucx","capabilities":["order"],"untested":["rma"],"ranks":[{"rank":0,"host":"n1"},{"rank":1,"host":"n2"}]}
{"type":"traffic","target":"t","crossed":true,"detail":"there"}
{"type":"traffic","target":"t","crossed":true,"detail":"and back"}
{"type":"case","target":"t","case":"a/one","rule":"a.rule","required":true,"outcome":"pass","planned":9,"ran":9,"must_finish":true}
{"type":"case","target":"t","case":"a/two","rule":"a.rule","required":true,"outcome":"pass"}
{"type":"coverage","target":"t","cases":["a/one","a/two"],"hosts":["n1","n2","n3"],"thorough":false}
{"type":"verdict","target":"t","verdict":"certified","passed":true,"reasons":[],"waivers":[{"cases":["a/*"]},{"cases":[],"defect":"some-defect","approved_by":"A. Admin"}]}
{"type":"end"}
END

# after STATUS VERDICT EDIT: report on records that sed has edited. Every file has this verdict.
after() {
    rm -rf run && mkdir run
    sed -E "$3" sound/results.jsonl >run/results.jsonl
    expect_exit "$1" "$MATCHBENCH" report run
    local badges
    badges=$(grep -ohE 'badge (certified|rejected|incomplete)' run/*.html | uniq -c | xargs)
    [ "$badges" = "2 badge $2" ] || fail "after $3, the pages have: $badges"
    grep -q "^verdict,t,.*,$2," run/results.csv || fail "after $3, results.csv is not $2"
    [ "$2" = certified ] || grep -qE "<(failure|error) message=\"$2\"" run/junit.xml ||
        fail "after $3, junit.xml is not $2"
}

says() { grep -qE -- "$1" run/certificate.html || fail "the certificate lacks: $1"; }
omits() { if grep -E -- "$1" run/certificate.html; then fail "the certificate has: $1"; fi; }

after 0 certified ''
says '<dt>hosts</dt><dd>n1, n2, n3<'
omits 'idle|One host|counters do not show|lacks:.*rma'
says 'not tested.*: rma'
says 'lacks: any_source'
for words in pml=ucx '>there<' 'and back' some-defect 'A. Admin' 'need --thorough'; do says "$words"; done

after 2 incomplete '/coverage/d'
# Release 1.0 wrote neither that record nor counts of variants.
after 0 certified '/coverage/d;s/,"planned".*}/}/'
says '<dt>hosts</dt><dd>n1, n2<'
omits 'idle|n3'
after 0 certified '/traffic/d;s/\["n1","n2","n3"\]/["n1"]/'
says 'One host does not test the NIC'
after 0 certified '/"there"/s/true/null/'
says 'counters do not show'

after 2 rejected '/a.two.*outcome/s/"pass"/"fail","cause":"crash","signature":{"check":"SIGSEGV","frame":"libt.so:t_send"},"stacks":[{"rank":1,"frames":["t_send<int>","main"]}]/'
expect_output 'says that t is certified, but its records make it rejected: a/two failed'
says 'says that t is certified, but'
for file in certificate.html report.html junit.xml results.csv; do
    grep -qF 'a.rule, crash, SIGSEGV in libt.so:t_send' run/$file || fail "$file lacks the signature"
done
for file in certificate.html report.html junit.xml; do
    grep -qF 't_send&lt;int&gt;' run/$file || fail "$file lacks the stack"
done
expect_exit 1 "$MATCHBENCH" compare sound run
expect_output 't was certified, and is rejected'

after 2 incomplete '/"type":"case"|coverage/d'
after 2 incomplete 's/"outcome":"pass"/"outcome":"skip"/'
after 2 incomplete '/"type":"target"/d'
after 2 incomplete '/"there"/s/true/false/'
after 2 incomplete '/a.two.*outcome/d'
says '<td>a/two</td><td>it has no record'
after 2 incomplete 's/"ran":9/"ran":4,"skipped":["out of time"]/'
says 'What had to run, and did not'
omits 'All or part of'
grep -q 'error message="did not run whole' run/junit.xml || fail "junit.xml passes a part of a case"
expect_exit 1 "$MATCHBENCH" compare sound run
expect_output 't was certified, and is incomplete'

# A stored verdict is never bettered.
after 0 rejected '/"verdict"/{h;s/certified/rejected/;s/true/false/;G}'
after 0 incomplete '/"verdict"/d'
after 0 incomplete '/"end"/d'
expect_exit 3 "$MATCHBENCH" compare sound run

for late in '{"type":"case","target":"t","case":"a/one","outcome":"fail"}' '{"type":"end"}'; do
    after 2 incomplete "\$a $late"
    expect_output 'line 10 is damaged: it comes after the "end" record'
    expect_exit 2 "$MATCHBENCH" compare sound run
done

# Records that hold no verdict any more do not keep their certificate.
after 0 certified ''
sed -i -E '/"type":"(case|coverage|verdict)"/d' run/results.jsonl
expect_exit 0 "$MATCHBENCH" report run
if ls run/certificate.html || ls run/junit.xml; then fail "a stale certificate was left"; fi
