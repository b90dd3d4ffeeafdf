#!/bin/sh
# Stands in for ssh: runs a command on a "node" with its own name, shared memory and bare
# environment. A script called <node>.sh in the job's folder prepares that node.
host=$1
shift
exec env -i PATH="$PATH" HOME="$HOME" XDG_CACHE_HOME="$XDG_CACHE_HOME" NODE="$host" \
    unshare --uts --mount sh -c \
    "hostname $host; mount -t tmpfs none /dev/shm; test ! -f ./$host.sh || . ./$host.sh; $*"
