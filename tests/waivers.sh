#!/bin/bash
# A waiver covers what it names, in a real run: never a crash or an overrun that it leaves out.
# shellcheck source=tests/common.sh
. "${top_srcdir:?}/tests/common.sh"
cd "$scratch"
