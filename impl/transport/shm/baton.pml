/* A model of the two batons beside the two rings, for spin, on a processor that reorders.
 *
 * Each of two ranks sends or receives at will. Its stores wait in a buffer, and reach memory at any
 * later time and in any order, except that a release store comes after all before it. The rings
 * never fill here: ring.pml covers that. Checked: packets arrive whole and in order, and all arrive.
 * -DNO_RELEASE, -DBATON_FIRST and -DNO_PARITY each take away what that depends on, and must fail. */
#define PACKETS 3
#define BATON (2 * PACKETS)
#define CELLS (BATON + 2) /* each rank's ring, and then the baton that each starts with */
#define HELD(rank, cell) ((rank) * CELLS + (cell))

byte stamp[CELLS], data[CELLS];
byte held_data[2 * CELLS];                         /* the store buffers; 0 is empty */
byte queued_cell[2 * PACKETS], queued_stamp[2 * PACKETS]; /* release stores, in order */
byte queued[2];
bool passing[4]; /* a rank's stamp for a baton is still in its buffer, where its own loads see it */

#ifdef NO_PARITY
#define ODD 0
#else
#define ODD 64
#endif
#define SIDE(rank, b) ((rank) == (b) -> 128 : 0)
#define RING_READY (stamp[(1 - me) * PACKETS + taken] == taken + 1)
#define BATON_DUE(b) (!holding[b] && !passing[2 * me + (b)] && \
                      stamp[BATON + (b)] == SIDE(1 - me, b) + heard_odd + taken)

active [2] proctype memory()
{
    byte me = _pid, done = 0, cell, i;
end:
    do
    :: atomic {
        done < queued[me] ->
        cell = queued_cell[me * PACKETS + done];
#ifndef NO_RELEASE
        data[cell] = (held_data[HELD(me, cell)] != 0 -> held_data[HELD(me, cell)] : data[cell]);
        held_data[HELD(me, cell)] = 0;
#endif
        stamp[cell] = queued_stamp[me * PACKETS + done];
        if
        :: cell >= BATON -> passing[2 * me + cell - BATON] = false
        :: else
        fi;
        done++; cell = 0 }
    :: atomic {
        done < queued[me] ->
        select(i : 0 .. BATON + 1);
        data[i] = (held_data[HELD(me, i)] != 0 -> held_data[HELD(me, i)] : data[i]);
        held_data[HELD(me, i)] = 0; i = 0 }
    od
}

inline store(cell, value)
{
    sent++;
    held_data[HELD(me, cell)] = 10 * me + sent;
    queued_cell[me * PACKETS + queued[me]] = cell;
    queued_stamp[me * PACKETS + queued[me]] = value;
    queued[me]++
}

inline deliver(cell)
{
    heard++;
    assert(data[cell] == 10 * (1 - me) + heard)
}

inline pass(b)
{
    store(BATON + b, SIDE(me, b) + passed_odd + in_ring);
    holding[b] = false; passing[2 * me + b] = true; passed_odd = ODD - passed_odd
}

inline take(b)
{
    deliver(BATON + b);
    holding[b] = true; heard_odd = ODD - heard_odd
}

/* A rank with nothing that it would notice blocks, and spin reports that as a deadlock. */
active [2] proctype rank()
{
    byte me = _pid - 2, sent = 0, in_ring = 0, heard = 0, taken = 0, passed_odd = 0, heard_odd = 0;
    bool holding[2], ready, due[2];
    holding[me] = true;
    do
    :: sent == PACKETS && heard == PACKETS -> break
    :: atomic { sent < PACKETS && holding[0] -> pass(0) }
    :: atomic { sent < PACKETS && holding[1] -> pass(1) }
    :: atomic { sent < PACKETS -> store(me * PACKETS + in_ring, in_ring + 1); in_ring++ }
#ifdef BATON_FIRST
    :: heard < PACKETS -> due[0] = BATON_DUE(0); due[1] = BATON_DUE(1); ready = RING_READY;
#else
    :: heard < PACKETS && (RING_READY || BATON_DUE(0) || BATON_DUE(1)) ->
        ready = RING_READY; due[me] = BATON_DUE(me); due[1 - me] = BATON_DUE(1 - me);
#endif
        atomic {
            if
            :: due[0] -> take(0)
            :: due[1] -> take(1)
            :: !due[0] && !due[1] && ready -> deliver((1 - me) * PACKETS + taken); taken++
            :: else
            fi;
            ready = false; due[0] = false; due[1] = false }
    od
}
