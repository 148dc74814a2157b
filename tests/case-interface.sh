#!/bin/bash
# A case that calls a library itself needs only conformance/rank/case.h, in plain C99, and no case
# goes round that interface.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"

# These headers alone, so that an include of any other of ours is an error.
(cd "$top_srcdir" && cp --parents conformance/rank/case.h conformance/rule.h support/buffers.h "$scratch")
cat >"$scratch/direct.c" <<'END'
#include "conformance/rank/case.h"

int library_send(const void *buf, size_t len);

MB_RULES({.id = "direct.sends", .text = "It sends.", .cites = "", .required = MB_OF_MPI})

MB_CASE(direct, sends, .rule = "direct.sends", .only = MB_OF_MPI, .no_exchange_after = true)
{
    for (size_t len = 1; len < 100; len += 1 + mb_case_random(c) % 9) {
        if (!mb_case_variant(c, "size=%zu", len))
            continue;
        void *buf = mb_case_buffer(c, len);
        mb_buffer_fill(buf, mb_case_payload(c, 0, len));
        mb_case_label(c, "in library_send");
        int code = library_send(buf, len);
        if (code == 1)
            mb_case_skip(c, "the library has no room");
        mb_case_expect(c, "send_result", code <= 1, "success", "code %d", code);
        mb_case_barrier(c);
        mb_case_required_checks_done(c);
        mb_case_rule(c, "message.data");
        mb_case_note_number(c, "last_code", code);
    }
}
END
$CC -std=c99 -pedantic -Wall -Wextra -Werror -I"$scratch" -MD -MF "$scratch/direct.d" \
    -c "$scratch/direct.c" -o "$scratch/direct.o" || fail "a direct case does not build as C99"
if grep -E 'jansson|/matchbench\.h|stdatomic|stdnoreturn|stdalign|threads\.h' "$scratch/direct.d"; then
    fail "the case interface includes more than C99"
fi
if grep -rEi --include='*.[ch]' 'json|jansson|"harness/|\bmb_rank_' "$top_srcdir/conformance/cases"; then
    fail "a case uses JSON or the harness"
fi
