#!/bin/sh
# The event arrives as JSON on standard input.
# Print it, changed or not, to pass it on. Exit with 78 to drop it. Any other failure is left to on_error.
set -eu

event=$(cat)
printf '%s\n' "$event"
