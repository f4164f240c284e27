package webserver

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/url"
	"strings"

	"runnel/internal/config"
)

// Guard asks for the token or, without one, keeps out other sites' pages, which a browser on this machine would let call.
// It returns the status and the reason of a refusal, or 0.
func Guard(w http.ResponseWriter, request *http.Request, token string) (status int, reason string) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	switch {
	case token != "" && !hasToken(request, token):
		w.Header().Set("WWW-Authenticate", "Bearer")
		return http.StatusUnauthorized, "send the daemon's token as Authorization: Bearer <token>"
	case token == "" && isForeign(request):
		return http.StatusForbidden, "a request with a foreign Host or Origin needs the daemon to have a token"
	}
	return 0, ""
}

func hasToken(request *http.Request, wantedToken string) bool {
	scheme, token, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	given, wanted := sha256.Sum256([]byte(strings.TrimSpace(token))), sha256.Sum256([]byte(wantedToken))
	return strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(given[:], wanted[:]) == 1
}

func isForeign(request *http.Request) bool {
	if !config.IsLoopback(strings.ToLower((&url.URL{Host: request.Host}).Hostname())) {
		return true
	}
	_, originHost, _ := strings.Cut(request.Header.Get("Origin"), "://")
	return request.Header.Get("Origin") != "" && !strings.EqualFold(originHost, request.Host)
}
