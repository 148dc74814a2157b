#!/bin/bash
# The process under test has neither Jansson nor hwloc in sight.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
cd "$scratch"
built=$top_builddir/.libs

if nm -D "$built/matchbench-rank" | grep -E ' (hwloc|json|jansson)_'; then
    fail "the ranks' program has these dynamic symbols"
fi
for file in "$built"/{matchbench-rank,libmatchbench.so,mb_*.so}; do
    readelf -d "$file" >needed
    [[ $file == */mb_rank.so ]] || ! grep -E 'NEEDED.*lib(hwloc|jansson)' needed ||
        fail "$file needs it"
done

# Each process that exits leaves its name, what a library would find under two names, and its maps.
cat >look.c <<'END'
#include <dlfcn.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

__attribute__((destructor)) static void look(void)
{
    char line[4096];
    snprintf(line, sizeof line, SEEN "/%d", (int)getpid());
    FILE *to = fopen(line, "w"), *maps = fopen("/proc/self/maps", "r");
    prctl(PR_GET_NAME, line);
    fprintf(to, "%s json=%d hwloc=%d\n", line, dlsym(RTLD_DEFAULT, "json_object_get") != NULL,
            dlsym(RTLD_DEFAULT, "hwloc_topology_init") != NULL);
    while (fgets(line, sizeof line, maps) != NULL)
        fputs(line, to);
    fclose(maps);
    fclose(to);
}
END
mkdir seen
$CC -shared -fPIC -D_GNU_SOURCE -DSEEN="\"$scratch/seen\"" -o look.so look.c -ldl
certify=(certify tcp --only empty/keeps_its_place --quick --timeout 60)
expect_exit 0 env LD_PRELOAD="$scratch/look.so" "$MATCHBENCH" "${certify[@]}" --out results
grep -q '^mb-keeper json=1 hwloc=1$' seen/* || fail "a monitor's libraries were not seen"
mapfile -t ranks < <(grep -l '/mb_tcp\.so$' seen/*)
[ ${#ranks[@]} -ge 2 ] || fail "no ranks were seen"
unwanted='libjansson|libhwloc'
# With no archive of Jansson, the program is a module that keeps the shared library to itself.
[ ! -e "$built/mb_rank.so" ] || unwanted=libhwloc
for rank in "${ranks[@]}"; do
    [[ $(head -n 1 "$rank") == 'matchbench json=0 hwloc=0' ]] || fail "a rank: $(head -n 1 "$rank")"
    ! grep -E "$unwanted" "$rank" || fail "a rank has loaded it"
done

# An install that lacks the program says so, and blames no target.
install -D "$built/matchbench" prefix/bin/matchbench
expect_exit 3 env LD_LIBRARY_PATH="$built" prefix/bin/matchbench info
expect_output 'matchbench-rank: .*install matchbench again'
