#!/bin/sh
# fleet.sh COMMAND... runs a command on a head node that has the hosts node1, node2 and node3 on its network.
# They are network namespaces, inside namespaces of the script's own: no packet can leave them, and they vanish with it.
# Exits with 77 where they cannot be made.
set -eu
PATH=$PATH:/usr/sbin:/sbin

# Stands in for ssh. A host refuses it once its link is down, or it has made the file /run/HOST/down.
launch_on() {
  host=$1
  shift
  if [ -e "/run/$host/down" ] || ! ip link show "$host" 2>/dev/null | grep -q LOWER_UP; then
    echo "connect to host $host: No route to host" >&2
    exit 255
  fi
  TMPDIR=/run/$host exec ip netns exec "$host" unshare --uts sh -c "hostname $host; $*"
}

make_network() {
  mount -t tmpfs tmpfs /run &&
    ip link set lo up &&
    ip link add switch type bridge &&
    ip address add 10.77.0.254/24 dev switch &&
    ip link set switch up || return 1
  for n in 1 2 3; do
    mkdir "/run/node$n" &&
      ip netns add "node$n" &&
      ip link add "node$n" type veth peer name eth0 netns "node$n" &&
      ip link set "node$n" master switch up &&
      ip -n "node$n" address add "10.77.0.$n/24" dev eth0 &&
      ip -n "node$n" link set eth0 up &&
      ip -n "node$n" link set lo up || return 1
  done
  # The switch needs a moment to notice its last port.
  until ip link show switch | grep -q 'state UP'; do sleep 0.02; done
}

case $1 in
  --launch-on)
    shift
    launch_on "$@"
    ;;
  --inside)
    shift
    make_network || exit 77
    cp "$0" /run/fleet.sh # Open MPI cannot take a path with a space
    agent='sh /run/fleet.sh --launch-on'
    export PRTE_MCA_plm_ssh_agent="$agent" PRTE_MCA_plm_ssh_no_tree_spawn=1 # Open MPI 5
    export OMPI_MCA_plm_rsh_agent="$agent" OMPI_MCA_plm_rsh_no_tree_spawn=1 # Open MPI 4
    export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp OMPI_MCA_mpi_yield_when_idle=1
    exec "$@"
    ;;
  *)
    as_root=--map-root-user
    [ "$(id -u)" != 0 ] || as_root=--
    unshare --mount --net "$as_root" true || exit 77
    exec unshare --mount --net "$as_root" sh "$0" --inside "$@"
    ;;
esac
