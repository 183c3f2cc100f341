#!/bin/sh
# The first process of a kind node that initlab built. It shuts the doors to the machine, then starts systemd.
set -eu

mount -o remount,bind,ro /sys
mount --bind /proc/sys /proc/sys
mount --bind /proc/sys/net /proc/sys/net
mount -o remount,bind,ro /proc/sys

# The kubelet writes these host-wide settings unless they hold its values already.
mkdir -p /kind/shadows
for setting in $(cat /kind/shadowed-sysctls); do
    name=${setting%=*}
    if [ -e "/proc/sys/$name" ]; then
        echo "${setting#*=}" > "/kind/shadows/${name##*/}"
        mount --bind "/kind/shadows/${name##*/}" "/proc/sys/$name"
    fi
done

if [ ! -e /sys/fs/cgroup/cgroup.controllers ]; then
    # systemd mounts every controller that this file lists, and a new hierarchy would be the whole machine's.
    head -n 1 /proc/cgroups > /kind/shadows/cgroups
    for controller in $(ls /sys/fs/cgroup); do
        grep "^$controller[[:space:]]" /proc/cgroups >> /kind/shadows/cgroups || true
    done
    mount --bind /kind/shadows/cgroups /proc/cgroups
fi

mount --make-rshared /
mkdir -p /etc/kubernetes/manifests /var/log
ln -sfn ../run /var/run
tr -d - < /proc/sys/kernel/random/uuid > /etc/machine-id

# kind goes on once systemd prints that it has reached this target.
exec /lib/systemd/systemd --unit=multi-user.target --show-status=true
