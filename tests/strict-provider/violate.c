/* Usage: violate WAY. Sends one message to itself on the strict provider, breaking one of its
 * demands in that way, or none if WAY is "none". */
#include "impl/transport/ofi/ofi.h"
#include "tests/strict-provider/strict.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *way;

static bool asked(const char *name)
{
    return strcmp(way, name) == 0;
}

static void check(bool holds, const char *step)
{
    if (holds)
        return;
    fprintf(stderr, "violate: %s failed: %s\n", step, mb_last_error());
    exit(EXIT_FAILURE);
}

static struct fid_mr *enroll(struct mb_ofi_port *port, void *memory, size_t len)
{
    struct fid_mr *mr = NULL;
    uint64_t access = asked("access") ? FI_SEND : FI_SEND | FI_RECV;
    check(fi_mr_reg(port->domain, memory, len, access, 0, 1000, 0, &mr, NULL) == 0, "fi_mr_reg");
    if (!asked("unbound"))
        check(fi_mr_bind(mr, &port->ep->fid, 0) == 0, "fi_mr_bind");
    if (!asked("disabled"))
        check(fi_mr_enable(mr) == 0, "fi_mr_enable");
    return mr;
}

static void post_receive(struct mb_ofi_port *port, char *memory, struct fid_mr *mr,
                         struct fi_context2 *context)
{
    struct iovec iov[] = {{memory, asked("outside") ? 65 : 64}, {memory, 1}};
    if (asked("empty-unregistered"))
        iov[0].iov_len = 0;
    bool bare = asked("unregistered") || asked("empty-unregistered");
    void *descriptors[] = {bare ? NULL : fi_mr_desc(mr), fi_mr_desc(mr)};
    uint64_t tag = asked("tag") ? STRICT_TAG_BITS + 1 : 1;
    check(fi_trecvv(port->ep, iov, descriptors, asked("iovec") ? 2 : 1, FI_ADDR_UNSPEC, tag,
                    asked("mask") ? 0xff : 0xffff, asked("no-context") ? NULL : context) == 0,
          "fi_trecvv");
}

static void exchange(struct mb_ofi_port *port)
{
    char memory[65] = "";
    struct fi_context2 context;
    struct fi_cq_tagged_entry entry;
    struct fid_mr *mr = enroll(port, memory, 64);
    post_receive(port, memory, mr, &context);
    if (asked("shared-context"))
        post_receive(port, memory, mr, &context);
    if (asked("short-context"))
        context.internal[4] = NULL;
    if (asked("released"))
        fi_close(&mr->fid);

    size_t len = STRICT_INJECT_SIZE + asked("inject");
    char sent[STRICT_INJECT_SIZE + 1] = "strict";
    ssize_t result;
    while ((result = fi_tinject(port->ep, sent, len, port->peers[0], 1)) == -FI_EAGAIN)
        fi_cq_read(port->cq, &entry, 0);
    check(result == 0, "fi_tinject");
    while ((result = fi_cq_read(port->cq, &entry, 1)) == -FI_EAGAIN)
        continue;
    check(result == 1 && strcmp(memory, sent) == 0, "the receive");
    if (!asked("still-bound"))
        fi_close(&mr->fid);
}

int main(int argc, char **argv)
{
    struct mb_config config = MB_CONFIG_INIT;
    mb_ep *ep = NULL;
    void *self = NULL;
    way = argc > 1 ? argv[1] : "none";
    config.target = "ofi:strict";
    check(mb_open(&config, &ep) == MB_OK, "mb_open");
    check(mb_ep_extension(ep, MB_OFI_RAW, &self) != NULL, "mb_ep_extension");
    exchange(&((struct mb_ofi *)self)->port);
    mb_close(ep);
    return EXIT_SUCCESS;
}
