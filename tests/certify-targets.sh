#!/bin/bash
# Certify every target that this machine has. A known defect is an expected failure, and a new one
# fails the test. The stack's own links get the whole run, and the others --quick, unless
# CERTIFY_FULL is set. CERTIFY_TARGETS, a regular expression, keeps only some of the targets.
# With CERTIFY_TWICE set, a target with an outside library fails the test only if it fails twice.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"

ulimit -c 0
cd "$scratch"
"$MATCHBENCH" info >found
mapfile -t targets < <(awk '$2 == "found" { print $1 }' found | grep -Ex "${CERTIFY_TARGETS:-.*}")
[[ " ${targets[*]} " == *" shm "* ]] || fail "info does not find shm"

seconds=900
[ -z "${CERTIFY_FULL:-}" ] || seconds=3600

# certify NUMBER: its report goes to NUMBER.log, and NUMBER.passed says that it passed.
certify() {
    local target=${targets[$1]} options status=0 started=$SECONDS
    case $target in
    shm | tcp | template) options=() ;;
    # Not every provider has what MPI needs, and their many known hangs each take a timeout.
    ofi:*) options=(--expect-known --profile basic --timeout 1) ;;
    # The stack's collectives and threads are the same over every provider, so one is enough.
    fabric:tcp*) options=(--expect-known) ;;
    fabric:*)
        options=(--expect-known)
        [ -n "${CERTIFY_FULL:-}" ] || options+=(--only '[!ct]*,c[!o]*,complete,context,truncate')
        ;;
    mpi:*) options=(--expect-known --profile strict) ;;
    *) options=(--expect-known) ;;
    esac
    [ "${#options[@]}" = 0 ] || [ -n "${CERTIFY_FULL:-}" ] || options+=(--quick)
    timeout -k 10 "$seconds" "$MATCHBENCH" certify "$target" --seed 1 --out "$1" "${options[@]}" \
        >"$1.log" 2>&1 || status=$?
    echo "== $target ${options[*]}: exit status $status after $((SECONDS - started)) s" >>"$1.log"
    [ "$status" != 0 ] || touch "$1.passed"
}

# The providers and MPI libraries mostly wait for hangs and launches, so they run beside the rest.
lanes=3
for ((lane = 0; lane <= lanes; lane++)); do
    (
        dealt=0
        for i in "${!targets[@]}"; do
            own=$lanes
            [[ ! ${targets[i]} =~ ^(ofi|mpi): ]] || own=$((dealt++ % lanes))
            [ "$own" != "$lane" ] || certify "$i"
        done
    ) &
done
wait

failed=()
for i in "${!targets[@]}"; do
    cat "$i.log"
done
for i in "${!targets[@]}"; do
    [ ! -e "$i.passed" ] || continue
    grep -h '^matchbench: \|^== ' "$i.log" | sed 's/^/NOTE: /'
    if [ -n "${CERTIFY_TWICE:-}" ] && [[ ! ${targets[i]} =~ ^(shm|tcp|template)$ ]]; then
        rm -rf "$i"
        certify "$i"
        grep -h '^matchbench: \|^== ' "$i.log" | sed 's/^/NOTE: then, by itself: /'
    fi
    [ -e "$i.passed" ] || failed+=("${targets[i]}")
done
[ "${#failed[@]}" = 0 ] || fail "a new failure or an incomplete run on: ${failed[*]}"
grep -q '^shm: certified .* 0 failed, 0 skipped' ./*.log || fail "shm is not certified whole"
