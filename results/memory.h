/* What the program does when it has no memory for records or control messages. */
#ifndef MB_RESULTS_MEMORY_H
#define MB_RESULTS_MEMORY_H

/* Returns what an allocation gave. If that is NULL, it ends the program with a message and the
 * exit status of an incomplete run: to go on without a field or a message would change a verdict.
 * All that Jansson allocates goes through it. */
void *mb_memory_or_exit(void *allocated);

#endif
