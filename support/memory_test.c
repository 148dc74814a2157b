/* A record that cannot be made whole ends the run. */
#include "support/json.h"
#include "tests/unit.h"
#include <stdint.h>
#include <sys/wait.h>
#include <unistd.h>

START_TEST(no_memory_for_a_value_ends_the_program)
{
    json_decref(mb_json_text("a value that fits"));
    pid_t child = fork();
    if (child == 0) {
        json_stringn_nocheck("", SIZE_MAX / 4);
        _exit(EXIT_SUCCESS);
    }
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert(WIFEXITED(status));
    ck_assert_int_eq(WEXITSTATUS(status), 3);
}
END_TEST

MB_UNIT_MAIN("memory", NULL, NULL, no_memory_for_a_value_ends_the_program)
