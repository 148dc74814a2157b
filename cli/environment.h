/* The MB_ variables of the environment, as the commands see them. */
#ifndef MB_CLI_ENVIRONMENT_H
#define MB_CLI_ENVIRONMENT_H

#include <jansson.h>

/* mb_discover_settings(), with the settings of the commands and of the compiler wrapper. */
json_t *mb_environment_settings(void);

/* Refuse a wrong value of the harness's settings. */
void mb_environment_check(void);

#endif
