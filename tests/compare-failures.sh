#!/bin/bash
# matchbench compare tells failures apart by their signatures.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
cd "$scratch"

# run DIR SEED RECORD...: each RECORD has the fields of one "case" record.
run() {
    mkdir -p "$1"
    {
        echo '{"type":"run","format":1,"seed":'"$2"'}'
        echo '{"type":"target","target":"t"}'
        printf '{"type":"case","target":"t",%s}\n' "${@:3}"
        echo '{"type":"coverage","target":"t","cut_short":true}'
        echo '{"type":"end"}'
    } >"$1/results.jsonl"
}

# failure CASE RULE CAUSE CHECK EXPECTED [FRAME]: without a check, as release 1.0 wrote it.
failure() {
    printf '"case":"%s","outcome":"fail","rule":"%s","cause":"%s","expected":"%s"' "$1" "$2" "$3" "$5"
    [ -z "$4" ] || printf ',"signature":{"check":"%s","frame":"%s"}' "$4" "${6-}"
}

# against STATUS SEED RECORD...
against() {
    run new "${@:2}"
    expect_exit "$1" "$MATCHBENCH" compare old new
}

length=$(failure a/b r mismatch length '8 bytes')
overrun=$(failure a/b r mismatch overrun 'intact guard bytes')
tag=$(failure a/b r mismatch tag 'tag 3')
crash=$(failure a/b r crash SIGSEGV life lib:send)

run old 1 "$length" "$crash"
against 0 1 "$crash" "$length"
against 0 2 "$(failure a/b r mismatch length 'other words'),\"variant\":{\"size\":77}" "$crash"
against 0 1 "$length"
expect_output 'a/b no longer fails in one way \(r, crash, SIGSEGV in lib:send\)'
for seed in 1 2; do
    against 1 $seed "$length" "$crash" "$overrun"
    expect_output 'a/b fails in a new way \(r, mismatch, overrun\)'
done
against 1 1 "$tag" "$crash"
against 1 1 "$length" "$(failure a/b r crash SIGSEGV life lib:receive)"
against 1 1 "$length" "$(failure a/b r timeout wait progress)"
against 1 1 "$length" "$crash" "$(failure a/b other mismatch length '8 bytes'),\"required\":false"
against 1 1 "$length" "$crash" "${overrun/fail/waived}"

run old 1 "$(failure a/b r mismatch '' '4096 bytes')"
against 0 2 "$length"
against 0 2 "$(failure a/b r mismatch length 'other words')"
against 1 2 "$length" "$tag"
against 1 2 "$overrun"
against 1 2 "$length" "$crash"
against 1 2 "$(failure a/b r mismatch '' '8 bytes')" "$(failure a/b r mismatch '' 'intact guard bytes')"
run old 1 "$(failure a/b r mismatch '' '4096 bytes')" "$(failure a/b r mismatch '' 'intact guard bytes')"
against 0 2 "$length" "$overrun"

# Another seed may show the same defect by another sign, or in another case.
known=',"defect":"d"'
sound='"case":"a/c","outcome":"pass"'
elsewhere=$(failure a/c r mismatch length '8 bytes')
run old 1 "$length$known" "$sound"
against 0 2 "$length$known" "$tag$known" "$elsewhere$known"
expect_output 'a/c: passed -> failed, by a defect that the old run shows too'
against 0 2 "$length$known" "$elsewhere"',"trace":"random.trace"'
against 1 1 "$length$known" "$tag$known" "$sound"
against 1 1 "$length$known" "$elsewhere$known"
against 0 1 "$length$known" "$sound" "${elsewhere/a\/c/a/added}$known"
against 1 2 "$length$known" "$elsewhere"
against 1 2 "$length$known" "$tag"',"defect":"another"' "$sound"

run new 1 "$length$known" "$elsewhere$known"
grep -v coverage old/results.jsonl >released.jsonl
expect_exit 0 "$MATCHBENCH" compare released.jsonl new

# What a rejected target's run left out is not lost, and is not known to be sound.
against 3 1 "$length$known" '"case":"a/c","outcome":"skip","must_finish":true,"planned":4,"ran":0'
expect_output 'a/c: passed -> skipped, but one run was cut short'
