/* What the program does when it has no memory for records or control messages. */
#ifndef MB_SUPPORT_MEMORY_H
#define MB_SUPPORT_MEMORY_H

/* End the program with a message and the exit status of an incomplete run. To go on without a
 * field or a message would change a verdict. */
_Noreturn void mb_memory_exhausted(void);

/* Returns what an allocation gave, unless that is NULL. All that Jansson allocates is checked. */
void *mb_memory_or_exit(void *allocated);

#endif
