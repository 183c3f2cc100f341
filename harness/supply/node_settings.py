"""What a `local` node and a built kind node have in common. A node's supervisor imports it, so it imports nothing."""

OS_IMAGE = "initlab node"

# The pods' bridge, their network, and its gateway.
BRIDGE, POD_NETWORK, GATEWAY = "cni0", "10.244.0.0/24", "10.244.0.1"

# The kubelet writes these host-wide settings unless they hold its values already. It is shown files that do.
SHADOWED_SYSCTLS = {
    "vm/overcommit_memory": 1,
    "vm/panic_on_oom": 0,
    "kernel/panic": 10,
    "kernel/panic_on_oops": 1,
    "kernel/keys/root_maxkeys": 1000000,
    "kernel/keys/root_maxbytes": 25000000,
}
