/* The model accepts every order that the rules allow, and no other. */
#include "conformance/explorer/history.h"
#include "conformance/explorer/trace.h"
#include "tests/unit.h"
#include <string.h>

/* Each message has a length of its own, so that no two look alike. */
#define SEND(n, from, tag) #n " send rank=" #from " to=0 context=0 tag=" #tag " length=1" #n "\n"
#define SSEND(n, from, tag) #n " ssend rank=" #from " to=0 context=0 tag=" #tag " length=1" #n "\n"
#define RECV(n, from, tag) #n " recv rank=0 from=" #from " context=0 tag=" #tag " length=200\n"
#define LOOK(n, verb, from, tag) #n " " #verb " rank=0 from=" #from " context=0 tag=" #tag "\n"
#define ON(n, verb, of) #n " " #verb " of=" #of "\n"
/* Three actions, after which one rank knows that another has got so far. */
#define TELL(send, recv, end, from, to)                                                            \
#send " send rank=" #from " to=" #to " context=9 tag=0 length=1\n" #recv " recv rank=" #to     \
          " from=" #from " context=9 tag=0 length=1\n" ON(end, wait, recv)

enum { MISS = -1, CANCELLED = -2, MOST = 24 };

/* Takes what each receive, probe, claim and take got, in order. Every test and wait saw the end. */
static enum mb_explorer_symptom judge(const char *actions, const int *got)
{
    char text[2048];
    snprintf(text, sizeof text, "matchbench-trace 1\nranks 3\n%s", actions);
    struct mb_program *program = NULL;
    ck_assert_msg(mb_trace_parse_body(text, strlen(text), &program) == MB_OK, "%s",
                  mb_last_error());
    mb_outcome history[MOST];
    for (int i = 0; i < program->count; i++) {
        history[i] = MB_OUTCOME_DONE;
        if (!mb_action_receives(&program->actions[i]) && !mb_action_looks(&program->actions[i]))
            continue;
        int send = *got++;
        history[i] = send == MISS        ? MB_OUTCOME_NONE
                     : send == CANCELLED ? MB_OUTCOME_CANCELLED
                                         : MB_OUTCOME_MESSAGE + send;
    }
    struct mb_finding finding;
    ck_assert(mb_history_well_formed(program, history));
    ck_assert(mb_history_check(program, history, &finding));
    mb_program_free(program);
    return finding.symptom;
}

#define EXPECT(symptom, actions, ...)                                                              \
    ck_assert_int_eq(judge(actions, (const int[MOST]){__VA_ARGS__}), MB_SYMPTOM_##symptom)

START_TEST(only_interleavings_of_senders_are_lawful)
{
    const char *program = SEND(0, 1, 5) SEND(1, 1, 6) SEND(2, 2, 5) SEND(3, 2, 6) RECV(4, any, any)
        RECV(5, any, any) RECV(6, any, any) RECV(7, any, any) ON(8, wait, 7) ON(9, wait, 5)
            ON(10, wait, 6) ON(11, wait, 4);
    int lawful = 0;
    for (int choice = 0; choice < 256; choice++) {
        int got[MOST] = {choice & 3, choice >> 2 & 3, choice >> 4 & 3, choice >> 6};
        int place[4] = {-1, -1, -1, -1};
        for (int i = 0; i < 4; i++)
            place[got[i]] = i;
        bool in_order =
            place[0] >= 0 && place[0] < place[1] && place[2] >= 0 && place[2] < place[3];
        ck_assert_int_eq(judge(program, got) == MB_SYMPTOM_NONE, in_order);
        lawful += in_order;
    }
    ck_assert_int_eq(lawful, 6);
}
END_TEST

START_TEST(a_tag_may_pick_a_later_message_and_a_wildcard_may_not)
{
    const char *by_tag = SEND(0, 1, 5) SEND(1, 1, 6) RECV(2, 1, 6) ON(3, wait, 2);
    EXPECT(NONE, by_tag, 1);
    EXPECT(MISFIT, by_tag, 0);
    const char *open = SEND(0, 1, 5) SEND(1, 1, 6) RECV(2, 1, any) ON(3, wait, 2);
    EXPECT(NONE, open, 0);
    EXPECT(SEND_ORDER, open, 1);
    EXPECT(DUPLICATE, SEND(0, 1, 5) RECV(1, 1, 5) RECV(2, 1, 5) ON(3, wait, 2), 0, 0);
}
END_TEST

START_TEST(an_open_receive_may_prefer_a_message_that_came_later)
{
    EXPECT(NONE,
           SEND(0, 1, 5) LOOK(1, probe, any, any) TELL(2, 3, 4, 0, 2) SEND(5, 2, 5)
               RECV(6, any, any) ON(7, wait, 6),
           0, 2, 5);
}
END_TEST

START_TEST(a_message_goes_to_the_earliest_receive_that_is_not_cancelled)
{
    EXPECT(NONE, RECV(0, any, 5) RECV(1, 1, 5) SEND(2, 1, 5) ON(3, cancel, 0) ON(4, wait, 1),
           CANCELLED, 2);
    const char *late = RECV(0, any, 5) RECV(1, 1, 5) SEND(2, 1, 5) ON(3, wait, 1) ON(4, cancel, 0);
    EXPECT(RECEIVE_ORDER, late, CANCELLED, 2);
    /* The earlier receive's message is sent only after the later one has finished. */
    EXPECT(RECEIVE_ORDER,
           RECV(0, any, 5) RECV(1, 1, 5) SEND(2, 1, 5) ON(3, wait, 1) TELL(4, 5, 6, 0, 2)
               SEND(7, 2, 5) ON(8, wait, 0),
           7, 2, 4);
}
END_TEST

START_TEST(a_cancel_may_win_or_lose_and_the_message_survives)
{
    const char *race = SEND(0, 1, 5) SEND(1, 1, 5) RECV(2, 1, 5) ON(3, cancel, 2) ON(4, wait, 2)
        RECV(5, 1, 5) ON(6, wait, 5);
    EXPECT(NONE, race, CANCELLED, 0);
    EXPECT(NONE, race, 0, 1);
    EXPECT(SEND_ORDER, race, CANCELLED, 1);
    EXPECT(ERROR, RECV(0, 1, 5) ON(1, wait, 0), CANCELLED);
}
END_TEST

START_TEST(a_probe_may_miss_until_it_has_hit)
{
    const char *twice = SEND(0, 1, 5) SEND(1, 1, 6) LOOK(2, probe, 1, 5) LOOK(3, probe, 1, any);
    EXPECT(NONE, twice, MISS, MISS);
    EXPECT(NONE, twice, MISS, 0);
    EXPECT(NONE, twice, 0, 0);
    EXPECT(VANISHED, twice, 0, MISS);
    EXPECT(PROBE_ORDER, twice, 0, 1);
    EXPECT(NONE, SEND(0, 1, 5) LOOK(1, probe, 1, 5) RECV(2, 1, 5) LOOK(3, probe, 1, 5), 0, 0, MISS);
}
END_TEST

START_TEST(a_probe_sees_nothing_that_a_posted_receive_takes)
{
    const char *program = SEND(0, 1, 5) SEND(1, 1, 5) RECV(2, 1, 5) LOOK(3, probe, 1, 5);
    EXPECT(NONE, program, 0, 1);
    EXPECT(DUPLICATE, program, 0, 0);
    EXPECT(PROBE_ORDER, SEND(0, 1, 5) RECV(1, 1, 5) LOOK(2, probe, 1, 5) ON(3, cancel, 1),
           CANCELLED, 0);
}
END_TEST

START_TEST(a_claim_takes_its_message_out_of_matching)
{
    const char *program = SEND(0, 1, 5) SEND(1, 1, 5) LOOK(2, claim, 1, 5)
        RECV(3, 1, 5) "4 take of=2 length=200\n" ON(5, wait, 3);
    EXPECT(NONE, program, 0, 1, 0);
    EXPECT(NONE, program, MISS, 0, MISS);
    EXPECT(DUPLICATE, program, 0, 0, 0);
    EXPECT(CLAIM, program, 0, 1, 1);
}
END_TEST

START_TEST(only_a_synchronous_send_must_wait_for_its_receive)
{
#define THEN_RECEIVED ON(1, test, 0) TELL(2, 3, 4, 1, 0) RECV(5, 1, 5) ON(6, wait, 5)
    EXPECT(NONE, SEND(0, 1, 5) THEN_RECEIVED, 2, 0);
    EXPECT(EARLY_SSEND, SSEND(0, 1, 5) THEN_RECEIVED, 2, 0);
    EXPECT(NONE, SSEND(0, 1, 5) ON(1, test, 0) RECV(2, 1, 5) ON(3, wait, 2), 0);
}
END_TEST

START_TEST(no_message_arrives_before_it_is_sent)
{
    EXPECT(UNSENT, LOOK(0, probe, 1, 5) TELL(1, 2, 3, 0, 1) SEND(4, 1, 5), 4, 1);
    EXPECT(NONE, LOOK(0, probe, 1, 5) SEND(1, 1, 5), 1);
}
END_TEST

START_TEST(messages_that_look_alike_may_stand_for_each_other)
{
    EXPECT(NONE,
           "0 send rank=1 to=0 context=0 tag=5 length=0\n"
           "1 send rank=1 to=0 context=0 tag=5 length=0\n" RECV(2, 1, 5) RECV(3, 1, 5)
               ON(4, wait, 3),
           0, 0);
}
END_TEST

MB_UNIT_MAIN("explorer check", NULL, NULL, only_interleavings_of_senders_are_lawful,
             a_tag_may_pick_a_later_message_and_a_wildcard_may_not,
             an_open_receive_may_prefer_a_message_that_came_later,
             a_message_goes_to_the_earliest_receive_that_is_not_cancelled,
             a_cancel_may_win_or_lose_and_the_message_survives, a_probe_may_miss_until_it_has_hit,
             a_probe_sees_nothing_that_a_posted_receive_takes,
             a_claim_takes_its_message_out_of_matching,
             only_a_synchronous_send_must_wait_for_its_receive,
             no_message_arrives_before_it_is_sent,
             messages_that_look_alike_may_stand_for_each_other)
