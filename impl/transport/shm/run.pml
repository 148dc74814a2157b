/* A model of packets that run over several slots, for spin.
 *
 * A payload overwrites the stamps of the slots that it covers, with any value, and stamps come
 * round. Stores are in order here: ring.pml covers the release. Checked: the receiver takes only
 * what was sent, whole and in order. -DNO_CHECK and -DNO_PADDING each take away what that depends
 * on, and must fail. */
#define SLOTS 4
#define NUMBERS 8
#define PACKETS 11

byte stamp[SLOTS + 1], lines[SLOTS], data[SLOTS + 1];
byte consumed;

#define LEFT(count) (SLOTS - (count) % SLOTS)
#define WANTED(count, n) ((n) == 2 -> 2 + (count) % 2 : (n))
#define USED(count, n) (WANTED(count, n) < LEFT(count) -> WANTED(count, n) : LEFT(count))
#define AT(count) ((count) % SLOTS)

active proctype sender()
{
    byte sent = 0, packet = 0, n, payload;
    do
    :: packet < PACKETS ->
        atomic {
            packet++;
            select(n : 1 .. 2);
            /* A payload forges the next lap's stamp, or has a value that is none. */
            if
            :: payload = (sent + 2 + SLOTS) % NUMBERS
            :: payload = NUMBERS
            fi;
#ifndef NO_CHECK
            n = (payload == (sent + 2 + SLOTS) % NUMBERS -> 1 : n)
#endif
        }
        sent + USED(sent, n) <= consumed + SLOTS;
#ifndef NO_PADDING
        if
        :: USED(sent, n) > n -> stamp[AT(sent) + n] = (sent + n + 1) % NUMBERS
        :: else
        fi;
#endif
        if
        :: n == 2 -> stamp[AT(sent) + 1] = payload; data[AT(sent) + 1] = packet
        :: else
        fi;
        data[AT(sent)] = packet;
        atomic { lines[AT(sent)] = n; stamp[AT(sent)] = (sent + 1) % NUMBERS }
        atomic { sent = sent + USED(sent, n); n = 0; payload = 0 }
    :: else -> break
    od
}

active proctype receiver()
{
    byte taken = 0, packet = 0;
    do
    :: packet == PACKETS -> break
    :: packet < PACKETS && stamp[AT(taken)] == (taken + 1) % NUMBERS ->
        packet++;
        assert(data[AT(taken)] == packet);
        assert(lines[AT(taken)] == 1 || data[AT(taken) + 1] == packet);
        taken = taken + USED(taken, lines[AT(taken)]);
        consumed = taken
    od
}
