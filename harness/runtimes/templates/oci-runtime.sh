#!/bin/sh
# Docker and CRI-O assume CAP_SYS_RESOURCE, which containers used for CI often lack. Without it nothing can lower
# an OOM score or grant that capability, so a container gets our score, and no more capabilities than ours.
# CRI-O also passes on limits for huge pages where there is no such controller.
PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
previous=
for argument; do
    case $previous in
    --bundle) spec=$argument/config.json ;;
    --process) spec=$argument ;;
    *) spec= ;;
    esac
    previous=$argument
    [ -n "$spec" ] || continue
    bounds=$(sed -n 's/^CapBnd:[[:space:]]*//p' /proc/self/status)
    if [ $((0x$bounds >> 24 & 1)) = 0 ]; then
        read -r floor < /proc/self/oom_score_adj
        asked=$(sed -n 's/.*"oomScoreAdj": *\(-\{0,1\}[0-9]*\).*/\1/p' "$spec")
        score=$((${asked:-0} < floor ? floor : ${asked:-0}))
        sed -i -e "s/\"oomScoreAdj\": *$asked/\"oomScoreAdj\":$score/" -e 's/"CAP_SYS_RESOURCE",//g' "$spec"
    fi
    if [ ! -d /sys/fs/cgroup/hugetlb ] && ! grep -qs hugetlb /sys/fs/cgroup/cgroup.controllers; then
        sed -i -z 's/"hugepageLimits": *\[[^]]*\]/"hugepageLimits":[]/' "$spec"
    fi
done
exec "${0##*/}" "$@"
