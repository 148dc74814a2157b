/* Lists of hosts in Slurm's notation, such as "node[001-128,200],login1". */
#ifndef MB_ACCEPT_HOSTLIST_H
#define MB_ACCEPT_HOSTLIST_H

#include <jansson.h>
#include <matchbench.h>

#define MB_MAX_HOSTS 65536

/* Add each name of a list to a set: an object, which keeps their order. A name has only letters,
 * digits, dots, hyphens and underscores, so a shell needs no quotes for it. */
mb_status mb_hostlist_expand(const char *list, json_t *set);

/* The same for the first word of each line of a file, so that a scheduler's host file serves. */
mb_status mb_hostlist_read(const char *path, json_t *set);

/* Whichever of the two the user has given. A file is what has a slash, or exists. */
mb_status mb_hostlist_load(const char *list_or_file, json_t *set);

/* The hosts of the scheduler's allocation. The set stays empty outside one. */
mb_status mb_hostlist_allocated(json_t *set);

/* The names as one short list, in a new text. It reorders them. */
json_t *mb_hostlist_compress(const char **names, size_t count);

/* Call take with each line of a file, less its comment. An error then names the line. */
mb_status mb_hostlist_each_line(const char *path, mb_status (*take)(void *context, char *line),
                                void *context);

#endif
