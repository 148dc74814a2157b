#!/bin/bash
# A C++ program builds with our wrappers, and CMake takes our MPI library for both C and C++.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
command -v c++ >/dev/null || skip "there is no C++ compiler"
ours=$(realpath "$top_builddir/mpi")
# A library that was built with a sanitizer needs it in the program too.
flags=$(grep -Eo -- ' -.*' <<<"${MB_CC:-}" || true)
export CFLAGS=$flags CXXFLAGS=$flags MB_CXX=c++$flags

cat >"$scratch/job.c" <<'END'
#include <mpi.h>
#include <stdio.h>
int main(void)
{
    static char library[MPI_MAX_LIBRARY_VERSION_STRING];
    int length = 0, one = 1, ranks = 0;
    MPI_Init(NULL, NULL);
    MPI_Get_library_version(library, &length);
    MPI_Allreduce(&one, &ranks, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    printf("%d ranks on %s\n", ranks, library);
    return MPI_Finalize();
}
END
{
    cat "$scratch/job.c"
    printf '#include <string>\nstd::string needs_the_cxx_library(100, 0x20);\n'
} >"$scratch/job.cpp"

runs_as_one_job() {
    expect_exit 0 "$ours/bin/mpiexec" -n 2 "$1"
    expect_output '^2 ranks on matchbench'
}

for wrapper in mpicxx mpic++; do
    expect_exit 0 "$ours/bin/$wrapper" -Wall -Wextra -pedantic -Werror -o "$scratch/job" "$scratch/job.cpp"
    runs_as_one_job "$scratch/job"
done
expect_exit 0 env MB_CC=other-cc MB_CXX=other-c++ "$ours/bin/mpicxx" -show
expect_output '^other-c\+\+ -I'

command -v cmake >/dev/null || skip "the wrappers work, but cmake is not installed"
cat >"$scratch/CMakeLists.txt" <<'END'
cmake_minimum_required(VERSION 3.10)
project(job C CXX)
find_package(MPI REQUIRED)
add_executable(in_c job.c)
target_link_libraries(in_c MPI::MPI_C)
add_executable(in_cxx job.cpp)
target_link_libraries(in_cxx MPI::MPI_CXX)
END
expect_exit 0 cmake -S "$scratch" -B "$scratch/build" -DMPI_HOME="$ours"
expect_exit 0 cmake --build "$scratch/build"
runs_as_one_job "$scratch/build/in_c"
runs_as_one_job "$scratch/build/in_cxx"
