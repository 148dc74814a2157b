/* The exchanges of start-up. They allocate nothing, so that a rank which has run out of memory
 * still takes part, and the others hear of it and do not wait for it. */
#include <matchbench/transport.h>
#include <stdio.h>
#include <string.h>

enum { CAUSE_BYTES = 512, ROOM = MB_MAX_RANKS };

mb_status mb_setup_allgather(const struct mb_setup *setup, const void *mine, size_t len, void *all)
{
    return setup->runtime->allgather(setup->runtime->context, mine, len, all);
}

/* Replace cause with that of the culprit, in pieces of which all holds one for each rank. */
static mb_status fetch_cause(const struct mb_setup *setup, int culprit, void *all, char *cause)
{
    size_t piece = CAUSE_BYTES;
    while (piece * (size_t)setup->ranks > ROOM)
        piece /= 2;
    for (char *at = cause; at < cause + CAUSE_BYTES; at += piece) {
        mb_status status = mb_setup_allgather(setup, at, piece, all);
        if (status != MB_OK)
            return status;
        memcpy(at, (char *)all + (size_t)culprit * piece, piece);
        if (memchr(at, '\0', piece) != NULL)
            break;
    }
    return MB_OK;
}

mb_status mb_setup_agree(const struct mb_setup *setup, mb_status mine)
{
    char own[CAUSE_BYTES] = "";
    if (mine != MB_OK)
        snprintf(own, sizeof own, "%s", mb_last_error());
    int8_t all[ROOM];
    mb_status status = mb_setup_allgather(setup, &(int8_t){(int8_t)mine}, 1, all);
    int culprit = 0;
    while (status == MB_OK && culprit < setup->ranks && all[culprit] == MB_OK)
        culprit++;
    if (status == MB_OK && culprit < setup->ranks) {
        mb_status theirs = (mb_status)all[culprit];
        char cause[CAUSE_BYTES];
        memcpy(cause, own, sizeof cause);
        status = fetch_cause(setup, culprit, all, cause);
        if (status == MB_OK)
            status = mb_fail(theirs, "%.*s (on rank %d)", CAUSE_BYTES, cause, culprit);
    }
    return mine != MB_OK ? mb_fail(mine, "%s", own) : status;
}
