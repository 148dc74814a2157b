/* A job's ticket, as text: "ID/SECRET/HOST/PORT", then "/ADDRESS" for each address. */
#include "harness/door.h"
#include "harness/protocol.h"
#include "impl/util/text.h"
#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

struct mb_ticket_text mb_ticket_format(const struct mb_ticket *ticket)
{
    struct mb_ticket_text out;
    int len = snprintf(out.text, sizeof out.text, "%s/%s/%s/%u", ticket->id, ticket->secret,
                       ticket->host, ticket->port);
    for (size_t i = 0; i < ticket->address_count; i++) {
        char address[INET_ADDRSTRLEN];
        inet_ntop(AF_INET, &ticket->addresses[i], address, sizeof address);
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
    char field[INET_ADDRSTRLEN];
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
            inet_pton(AF_INET, field, &ticket->addresses[ticket->address_count++]) != 1)
            return false;
    }
    return true;
}

json_t *mb_ticket_check(const struct mb_ticket *ticket, const struct mb_frame *hello)
{
    if (hello->kind != MB_MSG_HELLO || hello->len < MB_TICKET_SECRET)
        return NULL;
    /* The time that this takes must not tell how much of a guess was right. */
    volatile char difference = 0;
    for (size_t i = 0; i < MB_TICKET_SECRET; i++)
        difference |= hello->data[i] ^ ticket->secret[i];
    if (difference != 0)
        return NULL;
    return json_loadb(hello->data + MB_TICKET_SECRET, hello->len - MB_TICKET_SECRET, 0, NULL);
}
