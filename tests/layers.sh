#!/bin/bash
# The tree keeps the layout that docs/architecture.md draws. Unit tests may include anything.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
folders=(accept bench cli conformance harness impl results support tests)

# Each check prints the breaches under the current folder.

# A line of "FILE HEADER" for each include of one of our headers.
includes() {
    grep -rE --include='*.[ch]' --exclude='*_test.[ch]' --exclude='inject_fixture.[ch]' \
        --exclude='rig_fixture.[ch]' "^#include \"($(IFS='|' && echo "${folders[*]}"))/" \
        "${folders[@]}" | sed -E 's/:#include "([^"]*)".*/ \1/'
}

# includes_beyond FOLDER [OTHER...]: beside its own headers, the public ones and impl/util's.
includes_beyond() {
    [ -d "$1" ] || echo "there is no folder $1"
    includes | grep "^$1/" | grep -vE " ($(IFS='|' && echo "$*")|impl/util)/" || true
}

# A header that includes one of the supervisor's is the supervisor's too.
ranks_including_the_supervisor() {
    includes | awk '
        { file[NR] = $1; header[NR] = $2 }
        function is_supervisors(path) {
            return path ~ /\/(supervisor|runner)\// || path == "harness/job.h" || path in reaches
        }
        END {
            do {
                grew = 0
                for (i in file)
                    if (!(file[i] in reaches) && is_supervisors(header[i])) {
                        reaches[file[i]] = header[i]
                        grew = 1
                    }
            } while (grew)
            for (path in reaches)
                if (path ~ /\/(rank|cases|benches|faults)\//)
                    print path, reaches[path]
        }'
}

# Each matcher defines the three opaque ones for itself. The release's headers are a frozen copy,
# and a standalone reproducer is a program of its own.
tags_defined_twice() {
    grep -rhoE --include='*.[ch]' --exclude-dir='release-*' --exclude-dir=standalone \
        '\b(struct|union|enum) mb_\w+ \{' \
        "${folders[@]}" | awk '$2 !~ /^mb_(request|message|remote)$/ && ++count[$2] == 2 { print $2 }'
}

crowded_folders() {
    find "${folders[@]}" -name '*.c' -printf '%h\n' | sort | uniq -c | awk '$1 > 30 { print $2 }'
}

# expect BREACHES CHECK...
expect() {
    local found
    found=$("${@:2}")
    [ "$found" = "$1" ] || fail "${*:2}: ${found:-it missed $1}"
}

may_include() {
    expect '' includes_beyond "$@"
}

# Each check finds a planted breach.
cd "$scratch"
mkdir -p "${folders[@]}" bench/rank impl/transport/tcp
touch cli/{1..30}.c support/{1..31}.c
printf '#include "%s"\n' bench/runner/plan.h >bench/both.h
printf '#include "%s"\n' bench/both.h >bench/rank/a.c
printf '#include "%s"\n' impl/transport/{shm,tcp}/link.h >impl/transport/tcp/a.c
printf '%s {\n' 'struct mb_twin' 'enum mb_twin' 'struct mb_remote' 'struct mb_remote' >cli/1.c
expect 'impl/transport/tcp/a.c impl/transport/shm/link.h' includes_beyond impl/transport/tcp
expect 'bench/rank/a.c bench/both.h' ranks_including_the_supervisor
expect mb_twin tags_defined_twice
expect support crowded_folders

cd "$top_srcdir"
may_include cli accept bench conformance harness results support
may_include accept conformance harness results support
may_include bench harness results support
may_include conformance harness results support impl/transport/{ofi,ucx}
may_include harness results support impl/runtime
may_include results support
may_include support
may_include impl/mpi
may_include impl/coll impl/endpoint impl/base
may_include impl/endpoint impl/proto impl/runtime impl/transport/shm impl/base
may_include impl/proto impl/match impl/transport/self impl/base
may_include impl/runtime impl/base
for folder in impl/transport/*/; do
    folder=${folder%/}
    case ${folder##*/} in
    fabric) may_include "$folder" impl/transport/{ofi,rdma_common} ;;
    ofi | ucx | verbs) may_include "$folder" impl/transport/rdma_common ;;
    rdma_common) may_include "$folder" impl/transport/tcp ;;
    shm) may_include "$folder" impl/transport/self ;;
    *) may_include "$folder" ;;
    esac
done
may_include impl/match
may_include impl/base
may_include impl/util
expect '' ranks_including_the_supervisor
expect '' tags_defined_twice
expect '' crowded_folders
