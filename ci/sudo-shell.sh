#!/bin/sh
# make's shell under sudo: run the recipe, then give what it built in the checkout to the user who called sudo.
give_back() {
    find . -name .git -prune -o \( -name .venv -o -name __pycache__ -o -name '*.egg-info' -o -name build \
        -o -name .hypothesis -o -name '.*_cache' \) -prune -exec chown -hR --from=0 "$SUDO_UID:${SUDO_GID:-}" {} +
}
trap give_back EXIT
trap 'exit 130' INT TERM
/bin/sh "$@"
