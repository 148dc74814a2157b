#include "bench/rank/messages.h"

bool mb_messages_retry(struct mb_block *block, mb_status status, unsigned *polls)
{
    if (status != MB_ERR_AGAIN)
        mb_block_must(block, status);
    if (mb_progress(block->ep) == 0)
        mb_relax(block->ep, polls);
    return true;
}

bool mb_messages_finished(struct mb_block *block, mb_request **req)
{
    mb_status status = *req != NULL ? mb_test(block->ep, *req, NULL) : MB_OK;
    mb_block_must(block, status);
    if (status == MB_OK)
        *req = NULL;
    return status == MB_OK;
}

void mb_messages_tell(struct mb_block *block, int rank, uint64_t number)
{
    uint64_t words[2] = {number, ~number};
    mb_messages_send(block, mb_messages_key(rank, MB_TAG_NUMBER), words, sizeof words);
}

uint64_t mb_messages_hear(struct mb_block *block, int rank)
{
    uint64_t words[2] = {0, 0};
    mb_messages_recv(block, mb_messages_key(rank, MB_TAG_NUMBER), words, sizeof words);
    if (words[0] != ~words[1])
        mb_block_corrupt(block, "rank %d got wrong bytes in a 16 B message", block->rank);
    return words[0];
}

void mb_messages_start_together(struct mb_block *block)
{
    if (block->rank != 0)
        mb_messages_await(block, 0);
    for (int rank = 1; block->rank == 0 && rank < block->ranks; rank++)
        mb_messages_signal(block, rank);
}

void mb_messages_end_together(struct mb_block *block)
{
    if (block->rank != 0)
        mb_messages_signal(block, 0);
    for (int rank = 1; block->rank == 0 && rank < block->ranks; rank++)
        mb_messages_await(block, rank);
}

bool mb_messages_fits(struct mb_block *block, size_t bytes)
{
    size_t most = mb_ep_attr(block->ep)->max_message;
    if (bytes > most)
        mb_block_skip(block, "the target's largest message is %zu bytes", most);
    return bytes <= most;
}
