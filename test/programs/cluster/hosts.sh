#!/bin/bash
# Process 1 of a make-believe cluster: a head and the hosts n1 and n2, each with its own network, name, clock and
# /dev/shm. All mount $1/disk at $1/shared through bindfs, so each has its own cache of it, as on a network file system.
# When standard input closes this ends, and every process, mount and link of the cluster with it.
set -eu
folder=$1

private_mounts() {
  hostname "$1"
  ip link set lo up
  mount -t tmpfs tmpfs /dev/shm
  mount -t sysfs sysfs /sys
  bindfs "$folder/disk" "$folder/shared"
}

if [ $# -eq 2 ]; then
  private_mounts "$2"
  echo $$ >"$folder/$2.pid"
  exec sleep infinity
fi

mkdir "$folder/disk" "$folder/shared"
printf '127.0.0.1 localhost\n10.77.0.100 head\n10.77.0.1 n1\n10.77.0.2 n2\n' >"$folder/hosts"
echo 'hosts: files' >"$folder/nsswitch.conf"
mount --bind "$folder/hosts" /etc/hosts
mount --bind "$folder/nsswitch.conf" /etc/nsswitch.conf
ip link add switch type bridge
ip address add 10.77.0.100/24 dev switch
ip link set switch up

for n in 1 2; do
  unshare --net --uts --mount --time --monotonic "${n}00000" --fork bash "$0" "$folder" "n$n" &
  until [ -s "$folder/n$n.pid" ]; do
    kill -0 $!
    sleep 0.02
  done
  pid=$(cat "$folder/n$n.pid")
  ip link add "port$n" type veth peer name eth0 netns "$pid"
  ip link set "port$n" master switch up
  nsenter -t "$pid" -n sh -c "ip address add 10.77.0.$n/24 dev eth0 && ip link set eth0 up"
done
private_mounts head

# Stands in for ssh, which passes on none of the caller's environment.
cat >"$folder/ssh" <<AGENT
#!/bin/sh
while [ "\${1#-}" != "\$1" ]; do shift; done
pid=\$(cat "$folder/\$1.pid")
shift
exec nsenter -t "\$pid" -n -u -m -T -r env -C / -i PATH=/usr/bin:/bin HOME="$folder" sh -c "\$*"
AGENT
chmod +x "$folder/ssh"

echo ready
read -r _
