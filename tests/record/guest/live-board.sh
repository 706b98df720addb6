# shellcheck shell=sh disable=SC2154 # live-test sets the key.
# Runs in the guest: an ssh server, until live-test is done with it.
few_symbols
mkdir -p /etc /root/.ssh
echo 'root:x:0:0::/root:/bin/sh' >/etc/passwd
echo "$key" >/root/.ssh/authorized_keys
chmod 755 / /root
ip link set eth0 up && ip address add 10.0.2.15/24 dev eth0
dropbearkey -t ed25519 -f /etc/host_key >/dev/null 2>&1 && dropbear -r /etc/host_key || exit
# The kernel gives its buffer the full size at the first use, and never takes that back.
echo 1000 >"$T/buffer_size_kb"
state >/tmp/state.before
{ sed -n '/^T=/,/^}/p' /script && echo state; } >/tmp/state
echo ready
until [ -e /tmp/done ]; do sleep 0.5; done
