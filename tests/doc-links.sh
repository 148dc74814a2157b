#!/bin/bash
# Every relative link in the manual leads to a file, and its anchor to a heading there.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"

# shellcheck disable=SC2016 # The backticks are those of Markdown.
without_code() {
    sed -E '/^`{3}/,/^`{3}/d' "$1"
}

anchors() {
    without_code "$1" | sed -En '/^#+ /{s/^#+ //; s/[^[:alnum:] _-]//g; s/ /-/g; s/.*/\L&/p}'
}

cd "$top_srcdir"
checked=0
for page in *.md docs/*.md conformance/defects/README.md results/reference/README.md; do
    while IFS='#' read -r path anchor; do
        file=$(dirname "$page")/${path:-${page##*/}}
        [ -e "$file" ] || fail "$page links to $path, which does not exist"
        [ -z "$anchor" ] || grep -Fx -- "$anchor" <(anchors "$file") ||
            fail "$page links to #$anchor, which is no heading of $file"
        checked=$((checked + 1))
    done < <(without_code "$page" | grep -Po '\]\(\K(?!https?:)[^)]+')
done
[ "$checked" -gt 0 ] || fail "found no link to check"
