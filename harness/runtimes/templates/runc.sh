#!/bin/sh
# Docker assumes CAP_SYS_RESOURCE, which containers used for CI often lack. Without it runc can neither lower
# an OOM score nor grant that capability, so a container gets our score, and no more capabilities than ours.
bounds=$(sed -n 's/^CapBnd:[[:space:]]*//p' /proc/self/status)
read -r floor < /proc/self/oom_score_adj
previous=
for argument; do
    case $previous in
    --bundle) spec=$argument/config.json ;;
    --process) spec=$argument ;;
    *) spec= ;;
    esac
    previous=$argument
    if [ -n "$spec" ] && [ $((0x$bounds >> 24 & 1)) = 0 ]; then
        asked=$(sed -n 's/.*"oomScoreAdj":\(-\{0,1\}[0-9]*\).*/\1/p' "$spec")
        score=$((${asked:-0} < floor ? floor : ${asked:-0}))
        sed -i -e "s/\"oomScoreAdj\":$asked/\"oomScoreAdj\":$score/" -e 's/"CAP_SYS_RESOURCE",//g' "$spec"
    fi
done
exec /usr/sbin/runc "$@"
