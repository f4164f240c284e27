#!/bin/sh
# Prints the checkout's version in a form that dpkg sorts: 1.2.0~rc1, 1.2.0, then 1.2.0+3.gabc1234 three commits later.
set -eu

if described=$(git describe --tags --match 'v[0-9]*' 2>/dev/null); then
	echo "$described" | sed -E 's/^v//; s/-([0-9]+)-(g[0-9a-f]+)$/+\1.\2/; s/-/~/g'
elif commits=$(git rev-list --count HEAD 2>/dev/null); then
	echo "0.0.0+$commits.g$(git rev-parse --short HEAD)"
else
	echo 0.0.0
fi
