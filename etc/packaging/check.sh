#!/bin/sh
# Checks this machine's .deb and tar.gz in dist/, and the unit in them, without installing anything.
set -eu
cd "$(dirname "$0")/../.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
fail() { echo "$1" >&2; exit 1; }

(cd dist && sha256sum --check --quiet SHA256SUMS)
arch=$(dpkg --print-architecture)
set -- dist/runnel_*_"$arch".deb
version=$(dpkg-deb --field "$1" Version)
dpkg-deb --extract "$1" "$work/deb"
tar -C "$work" -xzf "dist/runnel_${version}_linux_$arch.tar.gz"
diff -r "$work/deb" "$work/runnel_${version}_linux_$arch"
[ "$(dpkg-deb --info "$1" conffiles | xargs)" = "/etc/runnel/runnel.env /etc/runnel/runnel.yaml" ] || fail "an upgrade would overwrite the configuration"
[ "$(stat -c %a "$work/deb/etc/runnel/runnel.env")" = 600 ] || fail "others can read the secrets"

binary=$work/deb/usr/bin/runnel
"$binary" version | grep -F "runnel $version " || fail "the binary does not know its version"
readelf --wide --program-headers --sections "$binary" >"$work/elf"
if grep -E 'INTERP|DYNAMIC|\.symtab' "$work/elf"; then fail "the binary is not static and stripped"; fi
grep -q 'go.etcd.io/bbolt' "$work/deb/usr/share/doc/runnel/THIRD-PARTY-NOTICES.txt" || fail "the notices lack a linked module"

# verify looks for the program, and only warns of a misspelt setting.
unit=$work/runnel.service
sed "s|=/usr/bin/runnel|=$binary|" "$work/deb/usr/lib/systemd/system/runnel.service" >"$unit"
complaints=$(systemd-analyze verify "$unit" 2>&1) || fail "$complaints"
if echo "$complaints" | grep runnel; then fail "systemd does not take all of the unit"; fi
# The threshold is in tenths.
systemd-analyze security --offline=true --threshold=29 "$unit" >"$work/security" || fail "$(cat "$work/security")"
tail -n 1 "$work/security"
