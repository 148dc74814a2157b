/* A job's ticket, and proofs of its secret. As text it is "ID/SECRET/HOST/PORT", then "/ADDRESS"
 * for each address. */
#include "harness/control/listener.h"
#include "impl/util/siphash.h"
#include "impl/util/text.h"
#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct mb_ticket_text mb_ticket_format(const struct mb_ticket *ticket)
{
    struct mb_ticket_text out;
    int len = snprintf(out.text, sizeof out.text, "%s/%s/%s/%u", ticket->id, ticket->secret,
                       ticket->host, ticket->port);
    for (size_t i = 0; i < ticket->address_count; i++) {
        char address[INET6_ADDRSTRLEN];
        inet_ntop(AF_INET6, &ticket->addresses[i], address, sizeof address);
        len += snprintf(out.text + len, sizeof out.text - (size_t)len, "/%s", address);
    }
    return out;
}

static bool take_field(char **rest, char *into, size_t shortest, size_t longest)
{
    const char *field = strsep(rest, "/");
    if (field == NULL || strlen(field) < shortest || strlen(field) > longest)
        return false;
    memcpy(into, field, strlen(field) + 1);
    return true;
}

bool mb_ticket_parse(const char *text, size_t len, struct mb_ticket *ticket)
{
    struct mb_ticket_text copy = {""};
    if (len >= sizeof copy.text)
        return false;
    char *rest = memcpy(copy.text, text, len);
    char field[INET6_ADDRSTRLEN];
    uint64_t port;
    *ticket = (struct mb_ticket){.port = 0};
    if (!take_field(&rest, ticket->id, MB_TICKET_ID, MB_TICKET_ID) ||
        !take_field(&rest, ticket->secret, MB_TICKET_SECRET, MB_TICKET_SECRET) ||
        !take_field(&rest, ticket->host, 1, sizeof ticket->host - 1) ||
        !take_field(&rest, field, 1, sizeof field - 1) || !mb_text_parse_size(field, &port) ||
        port > UINT16_MAX)
        return false;
    ticket->port = (uint16_t)port;
    while (rest != NULL) {
        if (ticket->address_count == MB_TICKET_ADDRESSES ||
            !take_field(&rest, field, 1, sizeof field - 1) ||
            inet_pton(AF_INET6, field, &ticket->addresses[ticket->address_count++]) != 1)
            return false;
    }
    return true;
}

static uint64_t secret_word(const struct mb_ticket *ticket, size_t index)
{
    char digits[17] = "";
    memcpy(digits, ticket->secret + index * (sizeof digits - 1), sizeof digits - 1);
    return strtoull(digits, NULL, 16);
}

struct mb_proof mb_ticket_prove(const struct mb_ticket *ticket,
                                const struct mb_challenge *challenge, uint32_t kind)
{
    unsigned char message[sizeof *challenge + 1];
    memcpy(message, challenge, sizeof *challenge);
    message[sizeof *challenge] = (unsigned char)kind;
    struct mb_proof proof;
    for (size_t half = 0; half < 2; half++) {
        const uint64_t key[] = {secret_word(ticket, 2 * half), secret_word(ticket, 2 * half + 1)};
        proof.words[half] = mb_siphash(key, message, sizeof message);
    }
    return proof;
}

bool mb_ticket_check(const struct mb_ticket *ticket, const struct mb_challenge *challenge,
                     uint32_t kind, const struct mb_frame *frame)
{
    struct mb_proof given;
    if (frame->kind != kind || frame->len < sizeof given)
        return false;
    memcpy(&given, frame->data, sizeof given);
    struct mb_proof right = mb_ticket_prove(ticket, challenge, kind);
    /* The time that this takes must not tell how much of a guess was right. */
    return ((given.words[0] ^ right.words[0]) | (given.words[1] ^ right.words[1])) == 0;
}
