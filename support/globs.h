/* Names of cases, targets and devices, and lists of them, as people type them. */
#ifndef MB_SUPPORT_GLOBS_H
#define MB_SUPPORT_GLOBS_H

#include <jansson.h>
#include <limits.h>
#include <matchbench.h>
#include <stdbool.h>

/* What separates the items of a list: of those that may hold spaces, and of those that may not. */
#define MB_BY_COMMAS ","
#define MB_BY_WORDS ", \t"

struct mb_name {
    char text[PATH_MAX];
};

/* Read the next item, and move *list past it. False at the end. Quotes keep an item whole, and
 * the commas of a target such as ucx:sm,self are its own. */
bool mb_names_next(const char **list, const char *separators, struct mb_name *item);

/* Whether text fits an item of a list of names and globs, in either letter case. */
bool mb_names_fit(const char *list, const char *separators, const char *text);

/* The same with MB_BY_COMMAS. */
bool mb_globs_fit(const char *globs, const char *text);

/* Whether a glob fits a name or its group: "order" selects "order/first". */
bool mb_glob_selects(const char *glob, const char *name);

/* The family that a target's name shows. It is MB_FAMILY_OTHER for our own links and for plug-ins,
 * which a name does not tell apart. */
enum mb_family mb_target_family(const char *target);

/* MB_ERR_ARG if an item of a list of targets and globs can fit no target on any machine. */
mb_status mb_target_list_check(const char *list);

/* MB_ERR_ARG if it could name no device on any machine. The error starts with what. */
mb_status mb_device_name_check(const char *what, const char *device);

/* A new array of the names in a set of mb_capability. */
json_t *mb_capability_names(uint64_t capabilities);

#endif
