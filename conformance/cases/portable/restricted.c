/* Hosts that forbid one process to read or write another's memory, as containers often do. */
#include "conformance/rank/stream.h"
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define RESTRICTED .rule = "host.restricted", .only = MB_OF_REFERENCE, .needs = MB_CAP_ORDER

static void send_long_messages(struct mb_case *c)
{
    struct mb_stream stream = mb_stream_of(c, mb_case_amount(c, 40, 6), 4 * MB_KIB,
                                           mb_case_amount(c, 2 * MB_MIB, 256 * MB_KIB));
    stream.window = 4;
    mb_streams_run(c, &stream, 1);
}

MB_CASE(restricted, single_copy_is_turned_off, RESTRICTED,
        .vary = MB_VARY_SIZE | MB_VARY_ARRIVAL | MB_VARY_MODE,
        .env = MB_ENV("MB_SHM_SINGLE_COPY=off"))
{
    size_t size = mb_case_size(c);
    struct mb_scene scene = {
        .count = 3,
        .sends = {{.tag = 0, .len = size}, {.tag = 1, .len = size}, {.tag = 0, .len = size / 2}},
        .recvs = {{.gets = 1}, {.gets = 0}, {.gets = 2}}};
    mb_scene_play(c, &scene);
}

/* From now on the kernel answers EPERM, as it does under a container's default filter. */
static bool forbid_copies(void)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_writev, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
    };
    struct sock_fprog filter = {MB_COUNT(code), code};
    return prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL) == 0 &&
           prctl(PR_SET_SECCOMP, (unsigned long)SECCOMP_MODE_FILTER, &filter) == 0;
}

MB_CASE(restricted, single_copy_is_refused_in_mid_run, RESTRICTED, .fresh_ranks = true)
{
    static const char *const refused[] = {
        [MB_RECEIVER] = "receiver", [MB_SENDER] = "sender", "both"};
    for (int who = 0; who < (int)MB_COUNT(refused); who++) {
        if (!mb_case_variant(c, "refused=%s", refused[who]))
            continue;
        send_long_messages(c);
        bool mine = who == mb_case_rank(c) || who > MB_SENDER;
        if (mb_case_least(c, !mine || forbid_copies()) == 0)
            mb_case_skip(c, "this kernel has no seccomp filters to refuse the copies with");
        else
            send_long_messages(c);
    }
}
