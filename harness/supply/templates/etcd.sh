#!/bin/sh
# From 1.34 kubeadm passes flags of etcd 3.6. This is 3.5.
for argument; do
    shift
    case $argument in
    --feature-gates=* | --watch-progress-notify-interval=*) ;;
    *) set -- "$@" "$argument" ;;
    esac
done
exec /usr/bin/etcd "$@"
