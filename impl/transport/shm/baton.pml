/* A model of the baton beside the two rings, for spin, on a processor that reorders.
 *
 * Each of two ranks sends or receives at will. Its stores wait in a buffer, and reach memory at any
 * later time and in any order, except that a release store comes after all before it. The rings
 * never fill here: ring.pml covers that. Checked: packets arrive whole and in order, and all arrive.
 * -DNO_RELEASE and -DBATON_FIRST each take away what that depends on, and must fail. */
#define PACKETS 3
#define BATON (2 * PACKETS)
#define CELLS (BATON + 1) /* each rank's ring, and then the baton */
#define HELD(rank, cell) ((rank) * CELLS + (cell))

byte stamp[CELLS], data[CELLS];
byte held_data[2 * CELLS];                         /* the store buffers; 0 is empty */
byte queued_cell[2 * PACKETS], queued_stamp[2 * PACKETS]; /* release stores, in order */
byte queued[2];
bool passing[2]; /* its stamp for the baton is still in its buffer, where its own loads see it */

#define SIDE(rank) ((rank) == 0 -> 128 : 0)
#define RING_READY (stamp[(1 - me) * PACKETS + taken] == taken + 1)
#define BATON_DUE (!holding && !passing[me] && stamp[BATON] == SIDE(1 - me) + taken)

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
        passing[me] = passing[me] && cell != BATON;
        done++; cell = 0 }
    :: atomic {
        done < queued[me] ->
        select(i : 0 .. BATON);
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

/* A rank with nothing that it would notice blocks, and spin reports that as a deadlock. */
active [2] proctype rank()
{
    byte me = _pid - 2, sent = 0, in_ring = 0, heard = 0, taken = 0;
    bool holding = me == 0, ready, due;
    do
    :: sent == PACKETS && heard == PACKETS -> break
    :: atomic { sent < PACKETS && holding -> store(BATON, SIDE(me) + in_ring);
                holding = false; passing[me] = true }
    :: atomic { sent < PACKETS -> store(me * PACKETS + in_ring, in_ring + 1); in_ring++ }
#ifdef BATON_FIRST
    :: heard < PACKETS -> due = BATON_DUE; ready = RING_READY;
#else
    :: heard < PACKETS && (RING_READY || BATON_DUE) -> ready = RING_READY; due = BATON_DUE;
#endif
        if
        :: due -> deliver(BATON); holding = true
        :: !due && ready -> deliver((1 - me) * PACKETS + taken); taken++
        :: else
        fi
    od
}
