#!/bin/bash
# docs/records.md and results/record/schema.h name the same fields for each type of record.
# shellcheck disable=SC2016 # The backticks are those of Markdown.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
header=$top_srcdir/results/record/schema.h
manual=$top_srcdir/docs/records.md

# The words of the type's list, or the members of its struct under the names that files have.
stated() {
    sed -n "/^#define MB_${1^^}_FIELDS/,/[^\\\\]\$/p" "$header" | sed '/"$/q' | grep -o '".*"' ||
        sed -n "/^struct mb_$1_record {/,/^}/p" "$header" | sed -E 's|/\*.*||; s/\*name;/case;/;
            s/\*(check|frame)\b/signature/g; s/requirements/requires/' | grep -oE '\w+[,;]'
}

# Its row in the table of types, and its own section.
described() {
    sed -n "s/^| \`$1\` | [^|]* | //p; /^### $1\$/,/^#/p" "$manual"
}

types=$(sed -n 's/^    MB_RECORD_\([A-Z]*\),$/\L\1/p' "$header")
[ "$types" = "$(sed -n '/^## Types/,/^###/s/^| `\([a-z]*\)` .*/\1/p' "$manual" | tail -n +2)" ] ||
    fail "the header and the manual have different types"
for type in $types; do
    fields=$(stated "$type" | grep -oE '\w+') || fail "the header has no fields for $type"
    for field in $fields; do
        [[ $(described "$type") = *"\`$field\`"* ]] ||
            fail "the manual lacks the field $field of $type"
    done
    # Leave out what only explains: brackets, and the second column of a section.
    for field in $(described "$type" | sed -E 's/\([^)]*\)//g; s/^(\|[^|]*)\|.*/\1/' |
        grep '|' | grep -oE '`\w+`' | tr -d '`'); do
        grep -qx "$field" <<<"$fields" || fail "the header lacks the field $field of $type"
    done
done
