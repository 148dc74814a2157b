#!/bin/bash
# A waiver covers what it names, in a real run: never a crash or an overrun that it leaves out.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
cd "$scratch"

# waived STATUS FAULT LINE...: certify shm with a planted fault, under a waiver with these lines.
waived() {
    printf '%s\n' '[waiver]' 'target = shm' 'reason = Ticket #4711' 'expires = 2999-01-31' \
        "${@:3}" >site.ini
    rm -rf run
    expect_exit "$1" "$MATCHBENCH" certify shm --plant "$2" --only truncate/reports_lengths \
        --variant 'size=8 arrival=expected' --profile site.ini --out run
}

waived 0 truncate/whole_length 'case = truncate' 'approved by = The site'
expect_output 'waived until 2999-01-31, approved by The site: Ticket #4711'
grep -q '"type": *"case".*"approved_by": *"The site"' run/results.jsonl ||
    fail "the record does not say who approved"
waived 1 truncate/overrun 'case = truncate'
expect_output "does not cover the overrun in truncate/reports_lengths"
waived 1 close/crashes 'case = truncate'
expect_output "does not cover the crash in truncate/reports_lengths"

waived 0 truncate/overrun 'rule = truncate.bounds' 'library = matchbench'
waived 1 truncate/overrun 'rule = truncate.bounds' 'library = MPICH'
waived 0 close/crashes 'case = truncate' 'cause = crash'

# Of one way to fail, only the variants that fit are waived.
waived 1 truncate/whole_length 'rule = truncate.length' 'variants = room=part'
grep '"outcome": *"waived"' run/results.jsonl >waived || fail "nothing was waived"
! grep -E 'all_but_one|room=none' waived || fail "a variant that does not fit was waived"

mkdir defects
touch defects/none.c
printf '%s\n' '[planted-overrun]' 'summary = It overruns.' 'library = matchbench' 'versions = *' \
    'target = ucx:sm,self, shm' 'case = truncate/*' 'cause = mismatch' 'check = overrun' \
    'reproducer = none.c' >defects/planted.ini
export MB_DEFECTS=$scratch/defects
waived 0 truncate/overrun 'case = truncate'
waived 0 truncate/overrun 'defect = planted-overrun'
waived 1 truncate/whole_length 'defect = planted-overrun'
waived 2 truncate/overrun 'defect = planted-overun'
expect_output "line 5: .*did you mean 'planted-overrun'"
