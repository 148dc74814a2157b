/* What the operating system says about this host, its programs and its limits. */
#ifndef MB_HARNESS_HOST_SYSTEM_H
#define MB_HARNESS_HOST_SYSTEM_H

#include "impl/util/compiler.h"
#include "support/json.h"
#include "support/paths.h"
#include <stdbool.h>

struct mb_line {
    char text[256];
};

/* The first line of a file, without its line end; "" if it cannot be read. */
struct mb_line mb_read_line(const char *format, ...) MB_PRINTF(1, 2);

/* The same for every process under one running kernel. */
struct mb_line mb_machine_id(void);

/* The same for every process in one network namespace of one machine. */
struct mb_line mb_host_id(void);

struct mb_line mb_host_name(void);

#define MB_MAX_PROCESSORS 16384

/* The processors that this thread may run on, as in "0,4-5". */
void mb_processors_describe(char *text, size_t size);

/* Add "NAME=VALUE" to an object of variables. */
void mb_environment_add(json_t *variables, const char *assignment);

/* Set each member of an object as an environment variable. */
void mb_environment_apply(json_t *variables);

/* Raise the limit on open files if count more would not fit, or say that it is too low. */
mb_status mb_files_reserve(size_t count);

/* Find a program on the PATH, unless its name has a slash. */
bool mb_program_find(const char *name, struct mb_path *path);

/* $TMPDIR, or /tmp. */
const char *mb_temporary_folder(void);

#endif
