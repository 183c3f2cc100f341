#!/bin/sh
# containers: list the kubelet's containers.  containers rm ID...: remove them, as a prune would.
# With containerd this goes through CRI, because the kubelet never notices `ctr containers rm`.
set -eu

row() { printf '%-13s %-8s %-24s %-28s %s\n' "$@"; }

if [ -S /run/docker.sock ]; then
    if [ "${1:-}" = rm ]; then exec docker "$@"; fi
    row ID STATE NAMESPACE POD CONTAINER
    labels=$(printf ' {{.Label "io.kubernetes.%s"}}' pod.namespace pod.name container.name)
    docker ps --all --filter label=io.kubernetes.docker.type=container --format "{{.ID}} {{.State}}$labels" |
        while read -r fields; do row $fields; done
    exit
fi

export CONTAINERD_NAMESPACE=k8s.io
ids=$(ctr containers list --quiet 'labels."io.cri-containerd.kind"==container')

if [ "${1:-}" = rm ]; then
    shift
    for start; do
        id=$(echo "$ids" | grep -e "^$start" || true)
        if [ ${#id} != 64 ]; then echo "containers: no single container has the id $start" >&2; exit 1; fi
        # One gRPC message of 66 bytes: field 1, the 64 characters of the id.
        printf '\000\000\000\000\102\012\100%s' "$id" |
            curl -sS --http2-prior-knowledge --unix-socket /run/containerd/containerd.sock --data-binary @- \
                -H 'content-type: application/grpc' -o /dev/null http://localhost/runtime.v1.RuntimeService/RemoveContainer
        if ctr containers info "$id" > /dev/null 2>&1; then echo "containers: $start is still there" >&2; exit 1; fi
        echo "$start"
    done
    exit
fi

running=$(ctr tasks list --quiet)
row ID STATE NAMESPACE POD CONTAINER
for id in $ids; do
    info=$(ctr containers info "$id") || continue
    label() { echo "$info" | sed -n "s/.*\"io.kubernetes.$1\": \"\(.*\)\".*/\1/p"; }
    case $running in *$id*) state=running ;; *) state=exited ;; esac
    row "$(echo "$id" | cut -c 1-12)" $state "$(label pod.namespace)" "$(label pod.name)" "$(label container.name)"
done
