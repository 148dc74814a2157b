/* SipHash-2-4 (Aumasson and Bernstein), a keyed hash that serves to authenticate a message. */
#ifndef MB_UTIL_SIPHASH_H
#define MB_UTIL_SIPHASH_H

#include <stddef.h>
#include <stdint.h>

uint64_t mb_siphash(const uint64_t key[2], const void *data, size_t len);

#endif
