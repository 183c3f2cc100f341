#!/bin/sh
store=/var/lib/containers/storage/overlay-containers

ids() { ls $store 2> /dev/null | grep -x '[0-9a-f]\{64\}'; }
remove() { remove_by_cri /run/crio/crio.sock "$1"; }

describe() {
    info=$(cat "$store/$1/userdata/config.json") || return
    label() { echo "$info" | sed -n "s/.*\"io.kubernetes.$1\": *\"\([^\"]*\)\".*/\1/p"; }
    state=$(sed -n 's/.*"status":"\([a-z]*\)".*/\1/p' "$store/$1/userdata/state.json" | sed s/stopped/exited/)
    name=$(label container.name)
    [ "$name" != POD ] || name='(sandbox)'
    echo "${state:-running}" "$(label pod.namespace)" "$(label pod.name)" "$name"
}
