#!/bin/sh
# Stands in for Slurm's srun on the hosts of fleet.sh: starts one task on each node of --nodelist, or of the allocation.
set -eu
[ "$1" != --version ] || exec echo slurm 23.11.4
nodes=$SLURM_NODELIST
while [ "${1#-}" != "$1" ]; do
  case $1 in --nodelist=*) nodes=${1#*=} ;; esac
  shift
done
task=0
for node in $(echo "$nodes" | tr , ' '); do
  # shellcheck disable=SC2016 # the inner shell expands them
  SLURM_NODEID=$task SLURM_PROCID=$task SLURMD_NODENAME=$node TMPDIR=/run/$node \
    ip netns exec "$node" unshare --uts sh -c 'hostname "$0"; exec "$@"' "$node" "$@" &
  task=$((task + 1))
done
wait
