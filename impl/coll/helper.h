/* The thread engine's helper, which runs a lane and sleeps while that is empty. */
#ifndef MB_COLL_HELPER_H
#define MB_COLL_HELPER_H

#include "impl/coll/lane.h"

/* Sets lane->helper. */
mb_status mb_helper_start(struct mb_lane *lane);

/* helper may be NULL. */
void mb_helper_stop(struct mb_helper *helper);

/* Say that the lane has work. */
void mb_helper_wake(struct mb_helper *helper);

/* Say, with the lane locked, that a collective has finished. */
void mb_helper_announce(struct mb_helper *helper);

/* If the helper needs the caller's processor, sleep until coll has finished. */
void mb_helper_make_way(struct mb_helper *helper, const mb_coll *coll);

#endif
