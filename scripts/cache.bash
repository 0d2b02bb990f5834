# Downloads are kept outside the checkout, so that every clone and every build directory shares them.

CACHE=${SERAC_CACHE:-$HOME/.cache/serac}

# lock_entry NAME: waits for any other script that works on CACHE/NAME, and keeps the rest out until this one ends.
lock_entry() {
    mkdir -p "$CACHE"
    exec 9>"$CACHE/$1.lock"
    flock 9
}

# cached NAME FILL: prints the directory CACHE/NAME, after running `FILL DIRECTORY` if that never yet succeeded.
cached() {
    local directory=$CACHE/$1
    lock_entry "$1"
    if [[ ! -e $directory/.complete ]]; then
        rm -rf "$directory"
        "$2" "$directory" >&2
        touch "$directory/.complete"
    fi
    echo "$directory"
}

# A short digest of standard input, to name a cache entry after what it was made from.
fingerprint() {
    sha256sum | cut -c1-12
}
