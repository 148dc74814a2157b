/* The settings of the collectives. */
#ifndef MB_COLL_SETTINGS_H
#define MB_COLL_SETTINGS_H

#include <matchbench/transport.h>

enum { MB_COLL_SET_FRAGMENT, MB_COLL_SET_TASKS, MB_COLL_SET_HELPER };

extern const struct mb_setting mb_coll_settings[];

#endif
