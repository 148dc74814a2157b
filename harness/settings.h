/* The harness's own settings. */
#ifndef MB_HARNESS_SETTINGS_H
#define MB_HARNESS_SETTINGS_H

#include <matchbench/transport.h>

enum mb_harness_setting {
    MB_SETTING_TIMEOUT,
    MB_SETTING_LAUNCH_TIMEOUT,
    MB_SETTING_BIND,
    MB_SETTING_RANK_OUTPUT,
    MB_SETTING_CONTROL_DEVICE,
    MB_SETTING_CONTROL_PORTS,
    MB_SETTING_CACHE,
    MB_SETTING_REPRODUCERS,
};

/* Indexed by the above, and ending with a NULL name. */
extern const struct mb_setting mb_harness_settings[];

struct mb_harness_values {
    uint64_t timeout;        /* seconds */
    uint64_t launch_timeout; /* seconds */
    unsigned first_port;     /* of MB_CONTROL_PORTS; both are 0 without it */
    unsigned last_port;
    bool bind;
    bool show_output;
    bool run_reproducers;
};

/* MB_ERR_ARG if a setting has a wrong value. */
mb_status mb_harness_settings_read(struct mb_harness_values *values);

#endif
