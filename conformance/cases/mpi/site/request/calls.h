/* The point-to-point calls as tables, so that a case can loop over them, and checked messages. */
#ifndef MB_CONFORMANCE_CASES_MPI_SITE_REQUEST_CALLS_H
#define MB_CONFORMANCE_CASES_MPI_SITE_REQUEST_CALLS_H

#include "conformance/cases/mpi/site/typemap.h"

enum { RECEIVER, SENDER };

/* CALL() a function or its _c form. Counts must be of type MPI_Count. */
#define EITHER(large, function, ...)                                                               \
    ((large) ? CALL(function##_c, __VA_ARGS__) : CALL(function, __VA_ARGS__))

/* The next number of a stream that, unlike mb_case_random(), goes on from variant to variant. */
unsigned draw(uint64_t *stream, unsigned below);

/* 0 to count - 1 in a seeded order. */
int *shuffled(struct mb_case *c, int count);

/* ---- Messages ---- */

#define NO_LAYOUT MB_LAYOUTS

/* A signature: so many items of so many elements. */
struct content {
    enum mb_basic basic;
    int64_t items, elements;
};

/* At least size bytes, in a seeded predefined type. */
struct content content_of(uint64_t *stream, size_t size);
size_t content_size(struct content content);

/* A buffer for some content and then some spare items, with the arguments that describe it all. */
struct data {
    void *buf;
    MPI_Count count;
    MPI_Datatype type;
    struct content content;
    size_t room;               /* in bytes, with no layout */
    struct mb_mpi_items items; /* with one */
};

struct data data_make(struct mb_case *c, struct content content, enum mb_layout layout, int spare);
struct data data_bytes(struct mb_case *c, size_t size, int spare);
void data_free_type(struct mb_case *c, struct data *data);

/* Write the variant's number-th message, or check that the buffer holds it and nothing else. */
void data_fill(struct mb_case *c, struct data *data, uint64_t number);
void data_expect(struct mb_case *c, const char *check, struct data *data, uint64_t number);

/* ---- Statuses ---- */

MPI_Status unset_status(void);
void expect_status(struct mb_case *c, const MPI_Status *status, int source, int tag,
                   const struct data *data);
void expect_cancelled(struct mb_case *c, const MPI_Status *status, bool cancelled);
void expect_empty_status(struct mb_case *c, const MPI_Status *status);
void expect_null_status(struct mb_case *c, const MPI_Status *status);

/* ---- Sends and receives ---- */

enum mode { STANDARD, BUFFERED, SYNCHRONOUS, READY, MATCHED /* a receive after a probe */ };
enum form { BLOCKING, NONBLOCKING, PERSISTENT };

struct call {
    char name[32];
    const char *form_name;
    enum mode mode;
    enum form form;
    bool large;
};

/* The second half of each list has the _c forms of the first. */
enum { SEND_CALLS = 24, RECEIVE_CALLS = 10 };
struct call send_call(int number);
struct call receive_call(int number);

/* Whether a receive can be posted before its message is sent, with no wait. */
bool posts_early(const struct call *receive);

struct address {
    int peer, tag;
    MPI_Comm comm;
};

/* *request is null at first. A blocking call leaves it so, and a persistent one starts it again. */
void begin_send(struct mb_case *c, const struct call *call, const struct data *data,
                struct address to, MPI_Request *request);
void begin_receive(struct mb_case *c, const struct call *call, const struct data *data,
                   struct address from, MPI_Request *request, MPI_Status *status);

/* Unless it is null already. */
void free_request(struct mb_case *c, MPI_Request *request);

/* Poll until a message has arrived, and leave it there. */
MPI_Status await_message(struct mb_case *c, struct address from);

/* The space that the standard's model needs for one buffered send. */
size_t buffered_size(struct mb_case *c, const struct data *data);
void attach_buffer(struct mb_case *c, size_t size);
void detach_buffer(struct mb_case *c);

/* ---- Completion ---- */

struct completion {
    const char *name;
    enum { ONE, ANY, SOME, ALL } takes;
    enum { WAITS, TESTS, PEEKS } style;
};

/* Those that leave the request as it is come last. */
enum { COMPLETING_CALLS = 8, COMPLETION_CALLS = 12 };
extern const struct completion completions[COMPLETION_CALLS];

/* What one call gave, in the terms of MPI_Testsome(). A call that has no index gives every one. */
struct outcome {
    int code;
    int count;
    int *indices;
    MPI_Status *statuses; /* or NULL, to ignore them */
};

struct outcome outcome_for(struct mb_case *c, int requests);
void complete_once(struct mb_case *c, const struct completion *how, int count,
                   MPI_Request *requests, struct outcome *outcome);

/* The same, until it gives a request or an error. */
void complete_some(struct mb_case *c, const struct completion *how, int count,
                   MPI_Request *requests, struct outcome *outcome);

void expect_handle(struct mb_case *c, MPI_Request request, bool kept);

/* Complete the request of a call of this form, if it has one, and check the handle. */
void finish(struct mb_case *c, const struct completion *how, enum form form, MPI_Request *request,
            MPI_Status *status);

#endif
