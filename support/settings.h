/* Environment variables that tune a library, as objects with a text for each name. */
#ifndef MB_SUPPORT_SETTINGS_H
#define MB_SUPPORT_SETTINGS_H

#include <jansson.h>
#include <matchbench.h>
#include <stdbool.h>
#include <stdio.h>

/* The length of the variable's name that text starts with, or 0. */
size_t mb_setting_name_length(const char *text);

/* Whether text starts with "NAME=". */
bool mb_setting_is_assignment(const char *text);

/* Add "NAME=VALUE", or several with spaces between; or else those of the file that text names,
 * which holds assignments as a shell would source them. MB_ERR_ARG names what is wrong. */
mb_status mb_settings_add(json_t *settings, const char *text);

/* Print such a file's lines. */
void mb_settings_print(FILE *out, const json_t *settings);

/* A new text with the assignments on one line, as a shell would take them. */
json_t *mb_settings_text(const json_t *settings);

#endif
