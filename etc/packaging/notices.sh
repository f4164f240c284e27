#!/bin/sh
# Prints the licences of what is linked into a build of cmd/runnel. Usage: notices.sh BINARY
set -eu
export LC_ALL=C

heading() { printf '\n======== %s ========\n\n' "$1"; }

echo "Runnel contains the following software, each under its own terms."
echo "The source of each module is at the address that is its name, and 'go mod download NAME@VERSION' fetches it."

heading "The Go runtime and standard library, $(go version "$1" | sed 's/.*: //')"
goroot=$(go env GOROOT)
# Distributions move Go's LICENSE elsewhere. The vendored one has the same text.
cat "$goroot/LICENSE" 2>/dev/null || cat "$goroot/src/vendor/golang.org/x/net/LICENSE"

info=$(go version -m "$1")
setting() { echo "$info" | sed -n "s/^[[:space:]]*build[[:space:]]*$1=//p"; }
packages=$(CGO_ENABLED=0 GOOS=$(setting GOOS) GOARCH=$(setting GOARCH) go list -tags "$(setting -tags)" -deps \
	-f '{{with .Module}}{{.Path}} {{$.Dir}}{{end}}' ./cmd/runnel)

echo "$info" | awk '$1 == "dep" { print $2, $3 }' | while read -r module version; do
	root=$(go list -m -f '{{.Dir}}' "$module")
	# A linked package may be under a licence of its own, so look in each folder from there up to the module's.
	files=$(echo "$packages" | sed -n "s|^$module ||p" | while read -r dir; do
		while [ "${#dir}" -ge "${#root}" ]; do
			find "$dir" -maxdepth 1 -type f ! -name '*.go' \( -iname 'licen[cs]e*' -o -iname 'copying*' \
				-o -iname 'notice*' -o -iname 'patents*' -o -name 'e[dp]l-v*' \)
			dir=${dir%/*}
		done
	done | sort -u)
	[ -n "$files" ] || { echo "$module has no licence file" >&2; exit 1; }
	echo "$files" | while read -r file; do
		heading "$module $version: ${file#"$root"/}"
		cat "$file"
	done
done
