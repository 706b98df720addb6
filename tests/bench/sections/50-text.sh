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

# traceshark has no batch mode, so this waits for the line that it prints once its plot is shown.
time_traceshark() {
    local start=$EPOCHREALTIME line output viewer
    exec {output}< <(HOME=$work QT_QPA_PLATFORM=offscreen exec stdbuf -oL traceshark "$1" 2>/dev/null)
    viewer=$!
    while read -r -t 600 -u "$output" line && [[ $line != 'tracePlot->show'* ]]; do :; done
    awk -v start="$start" -v end="$EPOCHREALTIME" 'BEGIN { printf "%.2f", end - start }'
    kill "$viewer"
    exec {output}<&-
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

measure "$tracefin" render "$text_log" -o "$work/text.png"
traceshark_seconds=$(time_traceshark "$work/kernel-no-flags.log")
row "$text_megabytes MB of kernel text, to a picture" "$seconds s" "" "$(ratio "$text_megabytes" "$seconds") MB/s" "400 MB/s"
row "The same events in traceshark" "$seconds s" "$traceshark_seconds s" "$(ratio "$traceshark_seconds" "$seconds")×" "3×"
row "Peak memory for that text" "$megabytes MB" "" "$(ratio "$megabytes" "$text_megabytes") of the file" "0.5"
