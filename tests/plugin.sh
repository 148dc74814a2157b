#!/bin/bash
# A vendor's path: install matchbench, build a copy of the template elsewhere, and certify it.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
command -v pkg-config >/dev/null || skip "pkg-config is missing"

stage=$scratch/stage
expect_exit 0 make -C "$top_builddir" install DESTDIR="$stage"
matchbench=$(find "$stage" -path '*/bin/matchbench')
PKG_CONFIG_PATH=$(dirname "$(find "$stage" -name matchbench.pc)")
export PKG_CONFIG_PATH PKG_CONFIG_SYSROOT_DIR=$stage LD_LIBRARY_PATH=${PKG_CONFIG_PATH%/*}

mkdir "$scratch/vendor"
cd "$scratch/vendor"
cp "$(find "$stage" -name template.c)" mylink.c
read -ra compiler <<<"${CC:-cc}"
read -ra flags < <(pkg-config --cflags --libs matchbench)

build() {
    expect_exit 0 "${compiler[@]}" -O2 -Wall -Wextra -Werror -shared -fPIC -o "$1" "$2" "${flags[@]}"
}

build mylink.so mylink.c
# The template gets its whole run in certify-targets.sh, so the copy gets one only on request.
if [ -n "${CERTIFY_FULL:-}" ]; then
    test_seconds=900 expect_exit 0 "$matchbench" certify plugin:./mylink.so --out results
    expect_output '^plugin:./mylink.so: certified'
else
    expect_exit 0 "$matchbench" certify plugin:./mylink.so --quick --out results
    expect_output '^plugin:./mylink.so: .* passed, 0 failed'
fi
grep -q "/vendor/mylink.so" results/results.jsonl || fail "the results do not name the plug-in's file"

refused() {
    expect_exit 2 "$matchbench" certify "plugin:$1" --out refused
    expect_output "$2"
}

refused ./absent.so "absent.so.*No such file"
refused ./mylink.c "mylink.c.* cannot load"

echo 'int unrelated;' >other.c
build other.so other.c
refused ./other.so "other.so.* does not define mb_transport_entry"

sed 's/\.abi = MB_TRANSPORT_ABI/.abi = 99/' mylink.c >future.c
build future.so future.c
refused ./future.so "future.so was built for version 99 .* has version [0-9]"
