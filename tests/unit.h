/* The main function of a Check program. */
#ifndef MB_TESTS_UNIT_H
#define MB_TESTS_UNIT_H

#include <check.h>
#include <stdlib.h>

/* Run tests, each in a process of its own. setup and teardown may be NULL. */
static inline int mb_unit_run(const char *name, SFun setup, SFun teardown,
                              const TTest *const *tests)
{
    TCase *group = tcase_create(name);
    tcase_set_timeout(group, 120);
    if (setup != NULL || teardown != NULL)
        tcase_add_checked_fixture(group, setup, teardown);
    for (; *tests != NULL; tests++)
        tcase_add_test(group, *tests);
    Suite *suite = suite_create(name);
    suite_add_tcase(suite, group);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

#define MB_UNIT_MAIN(name, setup, teardown, ...)                                                   \
    int main(void)                                                                                 \
    {                                                                                              \
        const TTest *const tests[] = {__VA_ARGS__, NULL};                                          \
        return mb_unit_run(name, setup, teardown, tests);                                          \
    }

#endif
