#!/bin/bash
# A C++ program builds with our wrappers, and CMake takes our MPI library and mpiexec for C and C++.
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
enable_testing()
foreach(job in_c in_cxx)
  add_test(NAME ${job} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 $<TARGET_FILE:${job}>)
  set_tests_properties(${job} PROPERTIES PASS_REGULAR_EXPRESSION "2 ranks on matchbench")
endforeach()
END
expect_exit 0 cmake -S "$scratch" -B "$scratch/build" -DMPI_HOME="$ours"
grep -Fxq "MPIEXEC_EXECUTABLE:FILEPATH=$ours/bin/mpiexec" "$scratch/build/CMakeCache.txt" ||
    fail "CMake took another library's mpiexec"
expect_exit 0 cmake --build "$scratch/build"
expect_exit 0 env -C "$scratch/build" ctest --output-on-failure
expect_output '0 tests failed out of 2'
