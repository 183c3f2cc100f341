#!/bin/sh
# Docker has no restrict_oom_score_adj. Without CAP_SYS_RESOURCE runc cannot lower an OOM score,
# so a container that asks for a lower one than ours gets ours.
previous=
for argument; do
    if [ "$previous" = --bundle ]; then
        read -r floor < /proc/self/oom_score_adj
        asked=$(sed -n 's/.*"oomScoreAdj":\(-\{0,1\}[0-9]*\).*/\1/p' "$argument/config.json")
        if [ "${asked:-$floor}" -lt "$floor" ]; then
            sed -i "s/\"oomScoreAdj\":$asked/\"oomScoreAdj\":$floor/" "$argument/config.json"
        fi
    fi
    previous=$argument
done
exec /usr/sbin/runc "$@"
