/* What a certification starts from: its options, the known defects, the profile and the
 * applications. `certify`, `advise` and `report` share it. */
#ifndef MB_CLI_CERTIFY_SETUP_H
#define MB_CLI_CERTIFY_SETUP_H

#include "cli/shared.h"
#include "conformance/profile/profile.h"
#include "conformance/runner/certify.h"
#include "support/paths.h"

#define MB_MAX_LIST 4096

#define MB_PROFILE_OPTION(setup, help)                                                             \
    {                                                                                              \
        "--profile", "NAME|FILE", help, .text = &(setup)->profile_name                             \
    }
#define MB_APPLICATION_OPTION(setup)                                                               \
    {                                                                                              \
        "--application", "FILE", "say which defects touch this program; it is never run",          \
            .words = &(setup)->application_files, .whole = true                                    \
    }

struct mb_certify_setup {
    struct mb_shared shared;
    struct mb_certify options; /* its target is the one that is being certified */
    const char *profile_name;
    struct mb_words engines, application_files, with;
    bool rules, verbose;
    char only_text[MB_MAX_LIST];
    char engines_text[MB_MAX_LIST];
    struct mb_path defects_dir;
    json_t *defects;
    json_t *applications; /* an array, as from mb_imports_read() */
    struct mb_profile *profile;
};

/* Read certify's options. usage has the command's description and examples. */
void mb_certify_setup_parse(int argc, char **argv, struct mb_usage usage,
                            struct mb_certify_setup *setup);

/* Load what the options name. Returns an mb_exit, and prints the cause of any but MB_EXIT_OK. */
int mb_certify_setup_load(struct mb_certify_setup *setup);

void mb_certify_setup_free(struct mb_certify_setup *setup);

#endif
