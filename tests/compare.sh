#!/bin/bash
# matchbench compare: what counts as a regression, and what is only listed.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
cd "$scratch"

mkdir old new
cat >old/results.jsonl <<'END'
{"type":"run","format":1,"hosts":[{"name":"n1","kernel":"6.1","devices":[{"name":"ib0","firmware":"20.1"}]}]}
{"type":"target","target":"t","library":{"version":"1.0"},"capabilities":["order","probe"]}
{"type":"target","target":"spare"}
{"type":"case","target":"t","case":"a/sound","required":true,"outcome":"pass"}
{"type":"case","target":"t","case":"a/broken","required":true,"outcome":"fail"}
{"type":"measure","target":"t","bench":"latency","params":{"bytes":8},"unit":"ns","floor":60,"median":202,"samples":[200,201,202,203,204,205]}
{"type":"measure","target":"t","bench":"rate","params":{"bytes":8},"unit":"msg/s","median":502,"samples":[500,501,502,503,504,505],"paces":[[900,900],[900,900],[900,900],[900,900],[900,900],[900,900]]}
{"type":"measure","target":"t","bench":"overlap","params":{},"unit":"%","median":95,"ci95":[94,96]}
{"type":"end"}
END

# after STATUS EDIT PATTERN [OPTION...]: compare with records that sed has edited.
after() {
    sed -E "$2" old/results.jsonl >new/results.jsonl
    expect_exit "$1" "$MATCHBENCH" compare old new "${@:4}"
    expect_output "$3"
}

after 0 '' '0 slower, 0 faster, 3 same'
after 0 's/:8/:8.0/' '3 same'
after 1 '/latency/s/20/25/g' 'latency, 8 B .* 1\.25 \(.* slower'
after 1 '/latency/s/20/25/g' '"result": "slower"' --json
after 0 '/latency/s/20/25/g' 'latency, 8 B .* same' --tolerance 50%
after 0 '/latency/s/20/15/g' 'latency, 8 B .* faster'
after 0 '/latency/s/200,201,202,203,204,205/120,150,230,260,400,500/' 'latency, 8 B .* too noisy'
after 0 '/latency/{s/20/25/g;s/}$/,"disturbed":[true,true,true,true]}/}' 'latency, 8 B .* too noisy'
after 3 '/latency/{s/20/25/g;s/:60/:90/}' 'no like rounds +too noisy'
expect_output 'the floor under t got worse'
expect_output 'the floor under t: 60 ns -> 90 ns'
after 0 '/rate/{s/50/40/g;s/\[900,/[1500,/g}' 'rate, 8 B .* no like rounds +too noisy'
expect_output 'time for fixed work under t: 900 ns -> 1.5 '
after 1 '/rate/s/50/40/g' 'rate, 8 B .* slower'
after 0 '/rate/s/50/70/g' 'rate, 8 B .* faster'
after 1 's/95,"ci95":.94,96/5,"ci95":[4,6/' 'overlap .* slower'

# The tolerance is a share of the old figure, in both directions.
after 0 '/rate/s/50([0-9])/45\1/g' 'rate, 8 B .* 0\.90. .* too noisy' --tolerance 10.5
after 1 '/rate/s/50([0-9])/44\1/g' 'rate, 8 B .* slower' --tolerance 10.5
after 0 '' 'no number of rounds .* less than 4%' --tolerance 2

# Where little could be compared, it does not say that all is well.
after 3 '/latency/s/:60/:20/;/rate/s/\[900,/[1500,/g' 'only 1 of the 3 figures of t'
expect_output 'Cannot tell'
after 3 '/latency|rate/s/}$/,"disturbed":[true,true,true,true,true,true]}/' '"only 1 of' --json
after 3 '/latency/s/202,"samples":[^]]*/900,"samples":[900/;/rate/s/502,"samples":[^]]*/90,"samples":[90/' \
    'only 1 of the 3'
# One or two like rounds do not show that a figure is the same, however well they agree.
after 3 '/latency|rate/s/}$/,"disturbed":[true,true,true,true]}/' 'only 1 of the 3'
# Slower in all rounds but one is neither a regression nor a clean result.
after 3 '/latency/{s/20/30/g;s/305/200/}' 't latency, 8 B was worse in most rounds'
after 3 '/rate/{s/50/30/g;s/300/505/}' 't rate, 8 B was worse in most rounds'

# stream RUN BYTES GIGABYTES SLOWED: a bandwidth, with slowed cores in so many of its 40 rounds.
stream() {
    local round pace samples='' paces=''
    for round in {10..49}; do
        pace=$((round - 10 < $4 ? 1500 : 900))
        samples+="$3.0${round}e9,"
        paces+="[$pace,$pace],"
    done
    mkdir -p "$1"
    cat >"$1/results.jsonl" <<END
{"type":"run","format":1}
{"type":"target","target":"t"}
{"type":"measure","target":"t","bench":"bandwidth","params":{"bytes":$2},"method":{"window":16},"unit":"B/s","median":$3.03e9,"samples":[${samples%,}],"paces":[${paces%,}]}
{"type":"end"}
END
}

# streams STATUS PATTERN BYTES OLD_GIGABYTES OLD_SLOWED NEW_GIGABYTES NEW_SLOWED
streams() {
    stream streams/old "$3" "$4" "$5"
    stream streams/new "$3" "$6" "$7"
    expect_exit "$1" "$MATCHBENCH" compare streams/old streams/new
    expect_output "$2"
}

# A busier host slows what is bound by memory, even in rounds at the usual pace.
streams 3 'kept the host busier' 262144 9 0 6 8
streams 0 '0 slower, 0 faster, 0 same' 262144 6 8 9 0
streams 1 '1 slower' 262144 9 0 4 20
# A smaller window follows only a much busier host, and less far.
streams 1 '1 slower' 131072 6 0 5 8
streams 3 'kept the host busier' 131072 6 0 5 20
streams 1 '1 slower' 131072 9 0 6 20
# A host that is no busier explains no slowdown.
streams 1 '1 slower' 262144 9 20 7 20
streams 1 '1 slower' 262144 9 20 7 0
streams 0 '1 faster' 262144 7 0 9 20

# floors OLD NEW: give the latency these floors, round by round.
floors() {
    local run list
    for run in old new; do
        list=$(sed -E 's/[0-9]+/[&,&]/g' <<<"$1")
        mkdir -p floors/$run
        sed "/latency/s/}\$/,\"floors\":[$list]}/" old/results.jsonl >floors/$run/results.jsonl
        shift
    done
}
floors 60,60,61,61,62,62 70,70,71,71,72,72
expect_exit 3 "$MATCHBENCH" compare floors/old floors/new
expect_output 'the floor under t got worse, from 61 ns to 71 ns'
expect_exit 0 "$MATCHBENCH" compare floors/new floors/old
floors 60,60,60,60,240,240 60,60,240,240,240,240
expect_exit 0 "$MATCHBENCH" compare floors/old floors/new
floors 60,60,60,240,240,240 240,240,240,240,240,240
expect_exit 0 "$MATCHBENCH" compare floors/old floors/new

after 1 '/sound/s/pass/fail/' 'a/sound: passed -> failed'
after 1 '/sound/s/pass/skip/' 'a/sound: passed -> skipped'
after 1 '/sound/d' 'a/sound: passed -> not run'
after 0 '/broken/s/fail/pass/' 'a/broken: failed -> passed'
after 1 's/,"probe"//' 'lost the capability probe'
after 1 '/spare/d' 'the target spare is missing'
after 1 '/rate/d' 'rate, 8 B: not measured'
after 1 's/"median":502/"median":null,"detail":"wrong bytes"/' 'not measured: wrong bytes'

after 0 's/20\.1/20.2/' 'ib0 firmware: 20.1 -> 20.2'
after 0 's/1\.0/2.0/' 't library version: 1.0 -> 2.0'
after 0 '2s/}$/,"planted":"delay:50"}/' 't planted: .absent. -> delay:50'
after 0 '2s/}$/,"path":"pml=ucx"}/' 't path: .absent. -> pml=ucx'
after 3 '/"end"/d' 'incomplete'
after 2 '4s/\}//' 'line 4 is damaged'
after 2 's/"format":1/"format":7/' 'format 7'
after 2 '' 'write 5% or 0.05%' --tolerance 0.05

# A target of another name, which may hold = : and ;
after 1 's/"t"/"u"/' 'the target t is missing; .* --pair'
after 0 's/"t"/"u"/' '3 same' --pair t=u
after 1 's/"t"/"ofi:a=b;c,d"/;/latency/s/20/25/g' 'latency, 8 B .* slower' --pair 't=ofi:a=b;c,d'
expect_output '^ofi:a=b;c,d \(against t\)'
after 1 's/"t"/"u"/;/sound/s/pass/fail/' 'u \(against t\) a/sound: passed -> failed' --pair t=u
after 0 's/"t"/"u"/;2s/}$/,"label":"Ours 2"}/' '"old_target": "t"' --pair 't=Ours 2' --json
after 2 's/"t"/"u"/' 'an old target \(t, spare\) and a new one \(u, spare\)' --pair u=t
expect_exit 2 "$MATCHBENCH" compare old
expect_output 'or one with --pair'

grep -v spare old/results.jsonl >single.jsonl
sed 's/"t"/"u"/' single.jsonl >renamed.jsonl
expect_exit 0 "$MATCHBENCH" compare single.jsonl renamed.jsonl
expect_output '3 same'

# Within one run, and on floors of two kinds, which could never agree.
{
    sed '/"end"/d;/latency/s/}$/,"method":{"floor":"cache line"}}/' old/results.jsonl
    sed '1d;s/"t"/"t=t"/;/latency/{s/20/40/g;s/:60/:900/;s/}$/,"method":{"floor":"socket"}}/}' single.jsonl
} >new/results.jsonl
expect_exit 2 "$MATCHBENCH" compare new --pair t=t=t
expect_output 'can be split into two targets in 2 ways'
sed -i 's/"t=t"/"u"/' new/results.jsonl
expect_exit 1 "$MATCHBENCH" compare new --pair t=u
expect_output 'latency, 8 B .* 1\.99 \(.* slower'
expect_exit 0 "$MATCHBENCH" compare new ./new --pair u=t
expect_output '0 slower, 1 faster, 2 same'

# Among many hosts a change is said once, also if a scheduler chose other hosts.
hosts() { printf '{"name":"%s","kernel":"%s"},' "$1" "$3" "$2" "$3" | sed 's/,$//'; }
sed "1s/\[.*\]/[$(hosts n1 n2 6.1)]/" single.jsonl >old/results.jsonl
after 0 "1s/\[.*\]/[$(hosts n2 n3 6.8)]/" 'host n2 and 1 more, kernel: 6.1 -> 6.8'
expect_output 'hosts: n1 -> n3'
