/* The one filter that keeps secrets out of records, pages and messages. A secret is known by its
 * name, which stays: only the value goes. */
#ifndef MB_SUPPORT_SECRET_H
#define MB_SUPPORT_SECRET_H

#include <jansson.h>
#include <stdbool.h>

#define MB_WITHHELD "(withheld)"

/* Whether the name of a variable or option suggests a secret. */
bool mb_secret_is_name(const char *name);

/* A new copy of text, without the values in NAME=VALUE, "--NAME VALUE", "-genv NAME VALUE" and
 * their like where NAME is a secret's. NAME="$NAME" holds no value, and stays. Filter a word before
 * it is quoted for a shell; filtering again changes nothing. */
char *mb_secret_filter(const char *text);

/* The same for what another program printed. It may repeat a secret without the name, so the
 * values of those in our environment and on our command line go too. */
char *mb_secret_filter_output(const char *text);

/* Filter a record's texts and settings in place. */
void mb_secret_filter_record(json_t *record);

#endif
