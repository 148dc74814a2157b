/* The thread engine's helper, which runs a progress queue and sleeps while that is empty. */
#ifndef MB_COLL_HELPER_H
#define MB_COLL_HELPER_H

#include "impl/coll/progress.h"

/* Sets progress->helper. */
mb_status mb_helper_start(struct mb_progress_queue *progress);

/* helper may be NULL. */
void mb_helper_stop(struct mb_helper *helper);

/* Say that the progress queue has work. */
void mb_helper_wake(struct mb_helper *helper);

/* Say, with the progress queue locked, that a collective has finished. */
void mb_helper_announce(struct mb_helper *helper);

/* If the helper needs the caller's processor, sleep until coll has finished. */
void mb_helper_make_way(struct mb_helper *helper, const mb_coll *coll);

#endif
