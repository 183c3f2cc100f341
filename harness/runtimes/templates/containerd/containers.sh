#!/bin/sh
export CONTAINERD_NAMESPACE=k8s.io
running=$(ctr tasks list --quiet)

ids() { ctr containers list --quiet; }
remove() { remove_by_cri /run/containerd/containerd.sock "$1"; }

describe() {
    info=$(ctr containers info "$1") || return
    label() { echo "$info" | sed -n "s/.*\"io.kubernetes.$1\": \"\(.*\)\".*/\1/p"; }
    case $running in *$1*) state=running ;; *) state=exited ;; esac
    name=$(label container.name)
    echo $state "$(label pod.namespace)" "$(label pod.name)" "${name:-(sandbox)}"
}
