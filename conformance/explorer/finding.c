/* The words for each symptom. Entries of the known-defects files rely on them. */
#include "conformance/explorer/finding.h"
#include <stdarg.h>
#include <stdio.h>

static const struct mb_symptom_text texts[MB_SYMPTOM_COUNT] = {
    [MB_SYMPTOM_ERROR] = {"error", "model.history", MB_CAUSE_MISMATCH, "every call to succeed"},
    [MB_SYMPTOM_CONTEXT] = {"context", "match.context", MB_CAUSE_MISMATCH,
                            "a message of the call's own context"},
    [MB_SYMPTOM_ENVELOPE] = {"envelope", "message.envelope", MB_CAUSE_MISMATCH,
                             "the source, tag and length that were sent"},
    [MB_SYMPTOM_PROBE_ENVELOPE] = {"probe_envelope", "probe.envelope", MB_CAUSE_MISMATCH,
                                   "a probe to report the source, tag and length of a message"},
    [MB_SYMPTOM_TRUNCATION] = {"truncation", "truncate.error", MB_CAUSE_MISMATCH,
                               "a truncation error if, and only if, the buffer is too short"},
    [MB_SYMPTOM_DATA] = {"data", "message.data", MB_CAUSE_MISMATCH, "the bytes that were sent"},
    [MB_SYMPTOM_BOUNDS] = {"bounds", "message.bounds", MB_CAUSE_MISMATCH,
                           "no write outside the bytes received"},
    [MB_SYMPTOM_CANCEL] = {"cancel", "cancel.untouched", MB_CAUSE_MISMATCH,
                           "a cancelled receive to leave its buffer untouched"},
    [MB_SYMPTOM_MISFIT] = {"misfit", "match.selects", MB_CAUSE_MISMATCH,
                           "a message with the source and tag that were asked for"},
    [MB_SYMPTOM_DUPLICATE] = {"duplicate", "message.once", MB_CAUSE_MISMATCH,
                              "each message to be delivered once"},
    [MB_SYMPTOM_SEND_ORDER] = {"send_order", "order.sends", MB_CAUSE_MISMATCH,
                               "the sender's earliest message that fits"},
    [MB_SYMPTOM_RECEIVE_ORDER] = {"receive_order", "order.receives", MB_CAUSE_MISMATCH,
                                  "a message to go to the earliest receive that it fits"},
    [MB_SYMPTOM_PROBE_ORDER] = {"probe_order", "probe.order", MB_CAUSE_MISMATCH,
                                "the message that a receive posted then would take"},
    [MB_SYMPTOM_VANISHED] = {"vanished", "probe.keeps", MB_CAUSE_MISMATCH,
                             "a probed message to stay until it is taken"},
    [MB_SYMPTOM_CLAIM] = {"claim", "claim.receives", MB_CAUSE_MISMATCH,
                          "the message that was claimed"},
    [MB_SYMPTOM_EARLY_SSEND] = {"early_ssend", "ssend.waits", MB_CAUSE_MISMATCH,
                                "a synchronous send to finish only once it is matched"},
    [MB_SYMPTOM_UNSENT] = {"unsent", "model.history", MB_CAUSE_MISMATCH,
                           "a message to be seen only after it is sent"},
    [MB_SYMPTOM_HANG] = {"hang", "progress.completes", MB_CAUSE_TIMEOUT, "the program to finish"},
    [MB_SYMPTOM_BLOCKED] = {"blocked", "progress.passes", MB_CAUSE_TIMEOUT,
                            "a message to pass an earlier one that has no receive"},
    [MB_SYMPTOM_CRASH] = {"crash", "model.history", MB_CAUSE_CRASH, "every rank to survive"},
};

const struct mb_symptom_text *mb_symptom_text(enum mb_explorer_symptom symptom)
{
    return &texts[symptom];
}

void mb_finding_set(struct mb_finding *finding, enum mb_explorer_symptom symptom, int rank,
                    const char *format, ...)
{
    finding->symptom = symptom;
    finding->rank = rank;
    va_list args;
    va_start(args, format);
    vsnprintf(finding->seen, sizeof finding->seen, format, args);
    va_end(args);
}
