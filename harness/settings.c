/* The harness's own settings. */
#include "harness/settings.h"
#include "harness/job.h"
#include <stdlib.h>

#define DAY 86400
#define QUOTED(token) #token
#define TEXT_OF(macro) QUOTED(macro)

const struct mb_setting mb_harness_settings[] = {
    [MB_SETTING_TIMEOUT] = {"MB_TIMEOUT", TEXT_OF(MB_DEFAULT_TIMEOUT),
                            "the default for --timeout, in seconds"},
    [MB_SETTING_LAUNCH_TIMEOUT] = {"MB_LAUNCH_TIMEOUT", "120",
                                   "seconds that a launcher may take to start the ranks"},
    [MB_SETTING_BIND] = {"MB_BIND", "core", "bind each rank to a core: core or none"},
    [MB_SETTING_RANK_OUTPUT] =
        {"MB_RANK_OUTPUT", "hide",
         "what ranks and launchers print in certify and bench: hide or show"},
    [MB_SETTING_CONTROL_DEVICE] = {"MB_CONTROL_DEVICE", "",
                                   "the interface on which other hosts reach the supervisor"},
    [MB_SETTING_CONTROL_PORTS] = {"MB_CONTROL_PORTS", "",
                                  "the TCP ports that the supervisor may use, as in 60000-60100"},
    [MB_SETTING_CACHE] = {"MB_CACHE", "",
                          "the folder for compiled MPI adapters, if not ~/.cache/matchbench"},
    [MB_SETTING_REPRODUCERS] =
        {"MB_REPRODUCERS", "run",
         "what certify does with each defect's reproducer: run, or only write"},
    {NULL, NULL, NULL},
};

static mb_status read_switch(enum mb_harness_setting which, const char *off, const char *on,
                             bool *value)
{
    const char *const choices[] = {off, on, NULL};
    unsigned index = 0;
    mb_status status = mb_setting_choice(&mb_harness_settings[which], choices, &index);
    *value = index != 0;
    return status;
}

static mb_status read_ports(struct mb_harness_values *values)
{
    const char *text = mb_setting_text(&mb_harness_settings[MB_SETTING_CONTROL_PORTS]);
    char *end;
    unsigned long first = strtoul(text, &end, 10);
    unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;
    if (text[0] != '\0' && (*end != '\0' || first == 0 || first > last || last > UINT16_MAX))
        return mb_fail(MB_ERR_ARG,
                       "MB_CONTROL_PORTS=%s: give a port from 1 to 65535, or a range such as "
                       "60000-60100",
                       text);
    values->first_port = (unsigned)first;
    values->last_port = (unsigned)last;
    return MB_OK;
}

mb_status mb_harness_settings_read(struct mb_harness_values *values)
{
    const struct mb_setting *all = mb_harness_settings;
    mb_status status = mb_setting_number(&all[MB_SETTING_TIMEOUT], 1, DAY, &values->timeout);
    if (status == MB_OK)
        status =
            mb_setting_number(&all[MB_SETTING_LAUNCH_TIMEOUT], 1, DAY, &values->launch_timeout);
    if (status == MB_OK)
        status = read_switch(MB_SETTING_BIND, "none", "core", &values->bind);
    if (status == MB_OK)
        status = read_switch(MB_SETTING_RANK_OUTPUT, "hide", "show", &values->show_output);
    if (status == MB_OK)
        status = read_switch(MB_SETTING_REPRODUCERS, "write", "run", &values->run_reproducers);
    return status == MB_OK ? read_ports(values) : status;
}
