# make          builds ./runnel
# make console  rebuilds api/console/dist, which is committed; it needs Node.js
# make dist     writes a .deb and a tar.gz for each of ARCHES to dist/; it needs dpkg-deb and GNU tar
# make check    runs every check

VERSION := $(shell etc/packaging/version.sh)
ARCHES := amd64 arm64 armhf

export CGO_ENABLED := 0
# nomsgpack leaves out a large codec that gin would link and Runnel never uses.
flags := -trimpath -tags nomsgpack -ldflags '-s -w -X main.version=$(VERSION)'
target_amd64 := GOARCH=amd64
target_arm64 := GOARCH=arm64
target_armhf := GOARCH=arm GOARM=7

.PHONY: runnel console dist check clean

runnel:
	go build $(flags) -o $@ ./cmd/runnel

console:
	cd api/console && npm ci && npm run build

# The scripts come from a binary that runs here, and are the same for every architecture.
dist: runnel
	rm -rf dist
	mkdir -p dist/.work
	for shell in bash zsh fish; do ./runnel completion $$shell >dist/.work/$$shell || exit; done
	$(foreach arch,$(ARCHES),$(call pack,$(arch)))
	rm -r dist/.work
	cd dist && sha256sum -- * >SHA256SUMS

define pack
GOOS=linux $(or $(target_$1),$(error ARCHES takes amd64, arm64 and armhf, not $1)) go build $(flags) -o dist/.work/runnel ./cmd/runnel
etc/packaging/pack.sh dist/.work/runnel dist/.work $(VERSION) $1 dist

endef

check:
	.ci/run

clean:
	rm -rf runnel dist
