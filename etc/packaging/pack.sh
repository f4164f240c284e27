#!/bin/sh
# Packs a binary as a tar.gz and a .deb with the same files. Usage: pack.sh BINARY COMPLETIONS VERSION ARCH OUT
set -eu
binary=$1 completions=$2 version=$3 arch=$4 out=$5
here=etc/packaging
umask 022
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# The same commit gives the same bytes.
export SOURCE_DATE_EPOCH="${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}"

name=runnel_${version}_linux_$arch
root=$work/$name
doc=usr/share/doc/runnel
put() { install -D -m "$1" "$2" "$root/$3"; }

put 755 "$binary" usr/bin/runnel
put 644 etc/runnel.service usr/lib/systemd/system/runnel.service
put 644 $here/runnel.yaml etc/runnel/runnel.yaml
put 600 $here/runnel.env etc/runnel/runnel.env
install -d "$root/etc/runnel/rules.d"
put 644 "$completions/bash" usr/share/bash-completion/completions/runnel
put 644 "$completions/zsh" usr/share/zsh/vendor-completions/_runnel
put 644 "$completions/fish" usr/share/fish/vendor_completions.d/runnel.fish
# Not under doc, which small images leave out.
put 644 etc/runnel.yaml usr/share/runnel/runnel.yaml
find etc/examples -type f | while read -r file; do put 644 "$file" "usr/share/runnel/${file#etc/}"; done
for file in README.md docs/*; do put 644 "$file" "$doc/$file"; done
$here/notices.sh "$binary" >"$root/$doc/THIRD-PARTY-NOTICES.txt"
cp "$root/$doc/THIRD-PARTY-NOTICES.txt" "$out/THIRD-PARTY-NOTICES_$arch.txt"
find "$root" -exec touch -d "@$SOURCE_DATE_EPOCH" {} +

tar -C "$work" --sort=name --owner=0 --group=0 --numeric-owner -cf "$work/tar" "$name"
gzip -n <"$work/tar" >"$out/$name.tar.gz"

size=$(du -sk --apparent-size "$root" | cut -f1)
for script in postinst prerm postrm; do put 755 $here/debian/$script DEBIAN/$script; done
sed "s/@VERSION@/$version/; s/@ARCH@/$arch/; s/@SIZE@/$size/" $here/debian/control >"$root/DEBIAN/control"
(cd "$root" && find etc -type f | sort | sed 's|^|/|' >DEBIAN/conffiles && find usr -type f | sort | xargs md5sum >DEBIAN/md5sums)
# xz, since dpkg before Debian 12 cannot read zstd.
dpkg-deb --root-owner-group -Zxz --build "$root" "$out/runnel_${version}_$arch.deb" >/dev/null
