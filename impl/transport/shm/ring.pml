/* A model of the ring and its doorbell, for spin, on a processor that reorders.
 *
 * The sender's stores wait in a buffer, and reach memory at any later time and in any order, except
 * that a release store comes after all before it. Its loads may pass its stores, so it can see a
 * stale `polled`. Checked: packets arrive whole and in order, and none is stranded.
 * -DNO_RELEASE and -DNO_SWEEP each take away what one of those depends on, and must fail. */
#define SLOTS 2
#define PACKETS 5

byte stamp[SLOTS], data[SLOTS];
byte held_stamp[SLOTS], held_data[SLOTS]; /* the store buffer; 0 is empty */
byte consumed, taken;
bool polled, bell;

#define DATA_OUT (held_data[0] == 0 && held_data[1] == 0)
#define ALL_OUT (DATA_OUT && held_stamp[0] == 0 && held_stamp[1] == 0)
#ifdef NO_RELEASE
#define MAY_PUBLISH(i) true
#else
#define MAY_PUBLISH(i) (held_data[i] == 0 && (held_stamp[1 - i] == 0 || held_stamp[1 - i] > held_stamp[i]))
#endif
#define READY (stamp[taken % SLOTS] == taken + 1)

active [SLOTS] proctype memory()
{
end:
    do
    :: atomic { held_data[_pid] != 0 -> data[_pid] = held_data[_pid]; held_data[_pid] = 0 }
    :: atomic { held_stamp[_pid] != 0 && MAY_PUBLISH(_pid) ->
                stamp[_pid] = held_stamp[_pid]; held_stamp[_pid] = 0 }
    od
}

active proctype sender()
{
    byte sent = 0, limit = SLOTS;
    do
    :: sent < PACKETS ->
        if
        :: sent == limit -> consumed + SLOTS != limit; limit = consumed + SLOTS
        :: else
        fi;
        held_data[sent % SLOTS] = sent + 1;
        held_stamp[sent % SLOTS] = sent + 1;
        sent++;
        if
        :: !polled -> ALL_OUT; bell = true
        :: else
        fi
    :: else -> break
    od
}

inline drain()
{
    do
    :: READY -> assert(data[taken % SLOTS] == taken + 1); taken++; consumed = taken
    :: else -> break
    od
}

/* A receiver with nothing that it would notice blocks, and spin reports that as a deadlock. */
active proctype receiver()
{
    do
    :: taken == PACKETS -> break
    :: polled && READY -> drain()
    :: bell -> bell = false; polled = true; drain()
    :: polled -> polled = false
#ifndef NO_SWEEP
    :: !polled && READY -> drain()
#endif
    od
}
