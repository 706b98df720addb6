# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables.
# A gigabyte of the kernel's text, from file to picture, against traceshark.

install_packages bench-text

# Repeats the tests' sample, each time some seconds later.
make_text_log() {
    zstd -dc "$root/tests/data/text/small.txt.zst" | LC_ALL=C awk '
        match($0, /\] ..... +[0-9]+\./) {
            head[++n] = substr($0, 1, RSTART + 6)
            second[n] = substr($0, RSTART + 7, RLENGTH - 8) + 0
            tail[n] = substr($0, RSTART + RLENGTH - 1)
            bytes += length($0) + 1
        }
        END {
            for (round = 0; round * bytes < 1e9; round++)
                for (i = 1; i <= n; i++)
                    printf "%s %5d%s\n", head[i], second[i] + round * (second[n] - second[1] + 1), tail[i]
        }'
}

text_log=$work/kernel.log
if [[ ! -f $text_log ]]; then
    make_text_log >"$text_log.part"
    # traceshark passes over every line that has the flag columns.
    LC_ALL=C sed 's/\] ..... /] /' "$text_log.part" >"$work/kernel-no-flags.log"
    mv "$text_log.part" "$text_log"
    sync
fi
text_megabytes=$(($(stat -c %s "$text_log") / 1000000))

in_turns "$tools/peer-traceshark" "$work/kernel-no-flags.log" -- "${render[@]}" "$text_log"
row "$text_megabytes MB of kernel text, to a picture" "$seconds s" "" "$(ratio "$text_megabytes" "$seconds") MB/s" "400 MB/s"
row "The same events in traceshark" "$seconds s" "$peer_seconds s" "$faster×" "3×"
row "Peak memory for that text" "$megabytes MB" "" "$(ratio "$megabytes" "$text_megabytes") of the file" "0.5"
