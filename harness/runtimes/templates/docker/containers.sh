#!/bin/sh
ids() { docker ps --all --quiet --no-trunc --filter label=io.kubernetes.pod.name; }
remove() { docker rm "$1" > /dev/null; }

describe() {
    labels=$(printf ' {{index .Config.Labels "io.kubernetes.%s"}}' pod.namespace pod.name container.name)
    info=$(docker inspect --format "{{.State.Status}}$labels" "$1") || return
    echo "$info" | sed 's/ POD$/ (sandbox)/'
}
