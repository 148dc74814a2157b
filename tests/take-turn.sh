#!/bin/bash
# Run a test. Under make -j tests run side by side, but for those that need every core to be free,
# and one that installs: libtool then moves the libraries of the build tree for a moment.
case ${*: -1} in
*/plugin.sh) mode=--exclusive ;;
*/run.sh | */accept.sh | */accept-slurm.sh | */bench-pairs.sh | */compare.sh) mode=--exclusive ;;
*) mode=--shared ;;
esac
exec flock --close $mode config.log "$@"
