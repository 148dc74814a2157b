/* A peek for a message that nobody has sent must end with FI_ENOMSG (fi_tagged(3), FI_PEEK).
 *
 * Build: cc -o repro libfabric-peek-ignored.c -lfabric
 * Run:   ./repro shm
 * Sound: ./repro 'tcp;ofi_rxm'
 */
#include "../libfabric-scaffold.h"

static void scenario(void)
{
    struct op *op = new_op();
    struct fi_msg_tagged peek = {.addr = FI_ADDR_UNSPEC, .tag = 7, .context = op};
    POST(fi_trecvmsg(ep, &peek, FI_PEEK | FI_COMPLETION));
    int error = finish(op, "waiting for the answer to FI_PEEK")->err;
    expect(error == FI_ENOMSG, "the peek ended with: %s", fi_strerror(error));
}

int main(int argc, char **argv)
{
    return run(argc, argv, (struct needs){0}, scenario);
}
