#!/bin/sh
# Before `kubeadm init`, give the images the names that it will ask for. No case needs DNS or kube-proxy.
set -eu
if [ "${1:-}" = init ]; then
    ctr --namespace=k8s.io images import /usr/share/initlab/images.tar
    ctr --namespace=k8s.io images import /kind/control-plane.tar
    for name in $(/usr/bin/kubeadm config images list --config=/kind/kubeadm.conf 2>/dev/null); do
        case $name in
        */etcd:* | */kube-apiserver:* | */kube-controller-manager:* | */kube-scheduler:*)
            ctr --namespace=k8s.io images tag initlab.invalid/control-plane:1 "$name" ;;
        esac
    done
    # Three readiness probes a second, each with a TLS handshake, would starve a slow CPU.
    /usr/bin/kubeadm init phase control-plane all --config=/kind/kubeadm.conf
    /usr/bin/kubeadm init phase etcd local --config=/kind/kubeadm.conf
    sed -i 's/periodSeconds: 1$/periodSeconds: 10/' /etc/kubernetes/manifests/*.yaml
    set -- "$@" --skip-phases=preflight,control-plane,etcd,addon  # this flag replaces what kind has configured
fi
exec /usr/bin/kubeadm "$@"
