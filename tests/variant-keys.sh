#!/bin/bash
# --variant takes every key and fixed value that the cases give their variants, and no other key.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
cd "$top_srcdir/conformance"

# A variant is named by a string that is nothing but key=value terms. Traces have such terms of
# their own, and so have the notes of a target and the hints of a window.
term='[a-z_]+=[a-z0-9%_/-]+'
grep -rh --include='*.c' --exclude='*_test.c' --exclude=variant.c --exclude=trace.c \
    --exclude-dir=defects --exclude-dir=profile = . | grep -vE '(strstr|has_note)\(|->notes,|^ */?\* ' |
    grep -oE "\"(%s)? ?$term( $term)* ?\"" | grep -oE "$term" |
    grep -vE '^(mpi_|accumulate_|alloc_|same_|no_locks)' | sed 's/=.*%.*/=*/' | sort -u >"$scratch/terms"
grep -qx 'arrival=unexpected' "$scratch/terms" || fail "the search finds no variants"
while read -r term; do
    expect_exit 0 "$MATCHBENCH" certify --list --variant "$term"
done <"$scratch/terms"

expect_exit 2 "$MATCHBENCH" certify --list --variant 'no_such_key=1'
expect_output 'only .*wildcard'
read -ra keys < <(sed 's/.* only //; s/,//g' "$scratch/out")
for key in "${keys[@]}"; do
    grep -q "^$key=" "$scratch/terms" || fail "no case has the key $key"
done

while read -r pattern; do
    expect_exit 0 "$MATCHBENCH" certify --list --variant "$pattern"
done < <(sed -n 's/^variants = //p' defects/*.ini | sort -u)
