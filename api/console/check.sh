#!/bin/sh
# Checks the console's source, and that the committed bundle was built from it.
set -eu
cd "$(dirname "$0")"
npm ci --no-audit --no-fund --loglevel error
npm run --silent check

built=$(mktemp -d)
trap 'rm -r "$built"' EXIT
npx vite build --logLevel warn --emptyOutDir --outDir "$built/source"
cp -r dist "$built/committed"
# zlib's output differs from machine to machine.
gunzip -r "$built/source/assets" "$built/committed/assets"
diff -rq "$built/source" "$built/committed" || { echo "api/console/dist is out of date: run make console"; exit 1; }
