
# The part above is the runtime's own. It defines `ids`, and `describe ID`, which prints a row's other fields.
# containers: list the kubelet's containers and sandboxes.  containers rm ID...: remove containers, as a prune would.
set -eu

# Through CRI, because the kubelet never notices a removal behind its back, such as `ctr containers rm`.
remove_by_cri() {
    # One gRPC message of 66 bytes: field 1, the 64 characters of the id.
    printf '\000\000\000\000\102\012\100%s' "$2" |
        curl -sS --noproxy '*' --http2-prior-knowledge --unix-socket "$1" --data-binary @- -o /dev/null \
            -H 'content-type: application/grpc' http://localhost/runtime.v1.RuntimeService/RemoveContainer
}

fail() { echo "containers: $1" >&2; exit 1; }
row() { printf '%-13.12s %-8s %-24s %-28s %s\n' "$@"; }

if [ "${1:-}" = rm ]; then
    shift
    for start; do
        id=$(ids | grep -e "^$start" || true)
        [ ${#id} = 64 ] || fail "no single container has the id $start"
        case $(describe "$id") in *'(sandbox)') fail "$start is a sandbox. Delete its pod instead." ;; esac
        remove "$id"
        if ids | grep -qx "$id"; then fail "$start is still there"; fi
        echo "$start"
    done
    exit
fi

row ID STATE NAMESPACE POD CONTAINER
for id in $(ids); do
    if fields=$(describe "$id" 2> /dev/null); then row "$id" $fields; fi
done
