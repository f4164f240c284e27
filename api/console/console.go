// Package console serves the web console, which is built from src into dist. See docs/architecture.md.
package console

import (
	"crypto/rand"
	"embed"
	"io"
	"mime"
	"net/http"
	"path"
	"strings"
)

var (
	//go:embed dist/index.html
	page string
	//go:embed dist/assets
	assets embed.FS
)

// The nonce is for the style sheet that the editor makes as it runs.
const policy = "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-STYLE_NONCE'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// Serve answers with the page if name is empty, and else with the asset. Neither tells anything of the daemon.
func Serve(w http.ResponseWriter, request *http.Request, name string) {
	header, nonce := w.Header(), strings.NewReplacer("STYLE_NONCE", rand.Text())
	header.Set("Content-Security-Policy", nonce.Replace(policy))
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	if name == "" {
		header.Set("Content-Type", "text/html; charset=utf-8")
		header.Set("Cache-Control", "no-store")
		_, _ = nonce.WriteString(w, page)
		return
	}
	asset, err := assets.Open("dist/" + name + ".gz")
	if err != nil {
		http.NotFound(w, request)
		return
	}
	defer asset.Close()
	header.Set("Content-Type", mime.TypeByExtension(path.Ext(name)))
	header.Set("Content-Encoding", "gzip")
	header.Set("Cache-Control", "max-age=31536000, immutable") // the name has a hash of the content
	_, _ = io.Copy(w, asset)
}
