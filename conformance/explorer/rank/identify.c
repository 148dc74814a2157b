/* Comparing a delivery with the messages that were sent. */
#include "conformance/explorer/rank/identify.h"
#include <inttypes.h>

/* In rising order of how much each says about which message it is. */
enum agreement {
    AGREES_RESULT = 1 << 0,
    AGREES_SOURCE = 1 << 1,
    AGREES_TAG = 1 << 2,
    AGREES_LENGTH = 1 << 3,
    AGREES_CONTEXT = 1 << 4,
    AGREES_BYTES = 1 << 5,
    AGREES_ALL = (1 << 6) - 1,
};

static const struct mb_action *seeker_of(const struct mb_delivery *delivery)
{
    return &delivery->program->actions[delivery->action];
}

static size_t due_length(const struct mb_delivery *delivery, const struct mb_action *send)
{
    const struct mb_action *seeker = seeker_of(delivery);
    return mb_action_looks(seeker) ? send->len : mb_min(send->len, seeker->len);
}

/* The offset of the first wrong byte, or the length that is due. */
static size_t compare_bytes(const struct mb_delivery *delivery, int send)
{
    size_t len = due_length(delivery, &delivery->program->actions[send]);
    if (mb_action_looks(seeker_of(delivery)))
        return len;
    return mb_buffer_list_check(delivery->buffer, mb_history_payload(delivery->program, send), len);
}

static unsigned agreement(const struct mb_delivery *delivery, int number)
{
    const struct mb_action *send = &delivery->program->actions[number];
    const struct mb_envelope *envelope = &delivery->envelope;
    size_t len = due_length(delivery, send);
    bool cut = len < send->len;
    bool whole =
        envelope->full_length == send->len || (cut && envelope->full_length == MB_LENGTH_UNKNOWN);
    return (envelope->error == (cut ? MB_ERR_TRUNCATED : MB_OK) ? AGREES_RESULT : 0) |
           (envelope->source == send->rank ? AGREES_SOURCE : 0) |
           (envelope->tag == send->key.tag ? AGREES_TAG : 0) |
           (envelope->length == len && whole ? AGREES_LENGTH : 0) |
           (send->channel == seeker_of(delivery)->channel ? AGREES_CONTEXT : 0) |
           (compare_bytes(delivery, number) == len ? AGREES_BYTES : 0);
}

/* The send to this rank that agrees in most ways. Equal bytes count for much if there are many. */
static int likeliest_send(const struct mb_delivery *delivery)
{
    const struct mb_action *seeker = seeker_of(delivery);
    int likeliest = MB_NO_ACTION;
    unsigned best = 0;
    for (int i = 0; i < delivery->program->body; i++) {
        const struct mb_action *send = &delivery->program->actions[i];
        if (!mb_action_sends(send) || send->key.rank != seeker->rank)
            continue;
        unsigned agrees = agreement(delivery, i);
        bool telling = !mb_action_looks(seeker) && due_length(delivery, send) >= 4;
        unsigned ways = (unsigned)__builtin_popcount(agrees & ~AGREES_BYTES) +
                        (telling && (agrees & AGREES_BYTES) != 0 ? 4 : 0);
        unsigned score = ways * (AGREES_ALL + 1) + agrees + 1;
        if (score > best) {
            best = score;
            likeliest = i;
        }
    }
    return likeliest;
}

static void explain(const struct mb_delivery *delivery, struct mb_finding *finding)
{
    const struct mb_action *seeker = seeker_of(delivery);
    const struct mb_envelope *got = &delivery->envelope;
    int send = likeliest_send(delivery);
    unsigned wrong = send != MB_NO_ACTION ? AGREES_ALL & ~agreement(delivery, send) : AGREES_SOURCE;
    const char *field = wrong & AGREES_SOURCE ? "source" : wrong & AGREES_TAG ? "tag" : "length";
    if (wrong == AGREES_CONTEXT)
        mb_finding_set(finding, MB_SYMPTOM_CONTEXT, seeker->rank,
                       "action %d got the message of action %d", delivery->action, send);
    else if (wrong & AGREES_RESULT)
        mb_finding_set(finding, MB_SYMPTOM_TRUNCATION, seeker->rank,
                       "action %d ended with '%s' for the message of action %d", delivery->action,
                       mb_status_name(got->error), send);
    else if (wrong & (AGREES_SOURCE | AGREES_TAG | AGREES_LENGTH))
        mb_finding_set(
            finding, mb_action_looks(seeker) ? MB_SYMPTOM_PROBE_ENVELOPE : MB_SYMPTOM_ENVELOPE,
            seeker->rank,
            "a wrong %s: action %d reported source %d, tag %" PRIu64 " and %zu of %zu bytes", field,
            delivery->action, got->source, got->tag, got->length, got->full_length);
    else
        mb_finding_set(finding, MB_SYMPTOM_DATA, seeker->rank,
                       "action %d has a wrong byte at offset %zu of the message of action %d",
                       delivery->action, compare_bytes(delivery, send), send);
}

int mb_delivery_identify(const struct mb_delivery *delivery, struct mb_finding *finding)
{
    const struct mb_action *actions = delivery->program->actions;
    const struct mb_envelope *got = &delivery->envelope;
    int send = mb_program_first_send(delivery->program, delivery->action);
    while (send != MB_NO_ACTION && (actions[send].key.tag != got->tag ||
                                    due_length(delivery, &actions[send]) != got->length ||
                                    agreement(delivery, send) != AGREES_ALL))
        send = actions[send].next_send;
    if (send == MB_NO_ACTION) {
        explain(delivery, finding);
        return MB_NO_ACTION;
    }
    if (mb_action_looks(seeker_of(delivery)) ||
        mb_buffer_list_clean_after(delivery->buffer, got->length))
        return send;
    mb_finding_set(finding, MB_SYMPTOM_BOUNDS, seeker_of(delivery)->rank,
                   "action %d changed memory outside the %zu bytes of its message",
                   delivery->action, got->length);
    return MB_NO_ACTION;
}
