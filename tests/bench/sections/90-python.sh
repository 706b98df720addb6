# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables.
# The Python package: an open trace, a large result, and a batch on one core and on two.

TRACEFIN=$tracefin PYTHONPATH=$root/app/python /usr/bin/python3 "$root/tests/bench/automation.py" "$large" "$work/fleet"
