# shellcheck shell=sh disable=SC2154 # It runs after common.sh.

cat >/tmp/busy <<'SCRIPT'
dd if=/dev/zero of=/dev/null bs=1 count="$1" 2>/dev/null
SCRIPT
echo 1000 >"$T/buffer_size_kb"
state >state.before

echo '37 %' >/tmp/gpu_busy_percentage
scene poll --poll gpu=/tmp/gpu_busy_percentage --poll meminfo -- sh -c \
    'rm /tmp/gpu_busy_percentage; until grep -q "no samples" poll.log; do sleep 0.1; done'
few_symbols

scene filter -e syscalls:sys_enter_write -f 'count == 1' -F -c -- sh /tmp/busy 500
scene bad-filter -e sched_switch -f 'no_such_field == 1' -- true
scene bounded -e sys_enter_write -e sys_enter_read -e sys_exit_read -e sys_enter_chdir -m 32 -- \
    sh -c 'sh /tmp/busy 10000; cd /'
scene function -p function -l vfs_write -F -c -- sh /tmp/busy 50

start lost -e sys_enter_write -f 'count == 1 && comm == "dd"' -b 16
await started; kill -STOP "$recorder"; sh /tmp/busy 5000; kill -CONT "$recorder"; kill -INT "$recorder"; finish

start flight --stop-on-latency 500ms --task victim --duration 60s
await started; hog 1 700 >flight.victim &
hog=$!
finish; kill $hog

scene why --preset why -- sh -c 'sleep 0.1; dd if=/dev/vdb of=/dev/null count=8 iflag=direct'
scene graph -p function_graph -g vfs_write --max-graph-depth 2 -F -c -- sh /tmp/busy 20
state >state.graph

# The host stops the machine for two seconds, so timers fire late while no task waits for a CPU.
start late --stop-on-latency 1s --duration 60s
await started; sleep 0.3; echo "request: pause"; finish
start late-task --stop-on-latency 1s --task victim --duration 60s
await started; hog 1 0 >late-task.victim &
hog=$!
until [ -s late-task.victim ]; do sleep 0.1; done
sleep 0.5; echo "request: pause"; finish; kill $hog

start killed -e sched
await_events; kill -KILL "$recorder"; finish
start killed-graph -p function_graph -g do_nanosleep --max-graph-depth 2
await_events; kill -KILL "$recorder"; finish
state >state.killed
scene tidy -e sched_switch -- true

mkdir /tmp/small && mount -t tmpfs -o size=100k tmpfs /tmp/small
scene full -e raw_syscalls -o /tmp/small/full.dat -- dd if=/dev/zero of=/dev/null bs=1
cp /tmp/small/full.dat .

# A real ssh client and server, on the guest's own loopback.
mkdir -p /etc /root/.ssh
printf 'root:x:0:0::/root:/bin/sh\nnobody:x:99:99::/:/bin/sh\n' >/etc/passwd
chmod 755 / /root && ip link set lo up
ssh-keygen -q -t ed25519 -N '' -f /root/.ssh/id_ed25519 && cp /root/.ssh/id_ed25519.pub /root/.ssh/authorized_keys
dropbearkey -t ed25519 -f /etc/host_key >/dev/null 2>&1 && dropbear -r /etc/host_key -p 127.0.0.1:22
printf 'StrictHostKeyChecking no\nLogLevel error\nKexAlgorithms curve25519-sha256\nRemoteCommand tmux attach\n' >/root/.ssh/config
remote="--host root@127.0.0.1 --recorder /usr/bin/tracefin-record"
# shellcheck disable=SC2016,SC2086 # The dollar is the point; $remote is several words.
{
    start remote $remote -e sched_switch -e sys_enter_write -- \
        sh -c 'echo "$1" >/out/remote.argument; sh /tmp/busy 300; touch /tmp/done; exec sleep 999' sh \
        'it'\''s $(touch /out/injected); `id` [a,b] *'
    while running && ! [ -e /tmp/done ]; do sleep 0.1; done
    kill -INT "$recorder"; finish

    start dropped $remote -e sched
    await_events; sleep 1; kill -KILL "$(pidof ssh)"; finish
}
while pidof tracefin-record >/dev/null; do sleep 0.1; done
ls -A /dev/shm >left-on-board
state >state.after

chmod 777 /dev/shm
su nobody -c 'tracefin-record -o /dev/shm/x.dat -- true' 2>denied.log
tracefin-record --list --json >list.json
umount "$T" /sys/kernel/debug
scene unmounted -- true
