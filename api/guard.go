package api

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/url"
	"strings"

	"github.com/gin-gonic/gin"

	"runnel/internal/config"
)

// guard asks for the token or, without one, keeps out other sites' pages, which a browser on this machine would let call.
func (s *server) guard(c *gin.Context) {
	c.Header("X-Content-Type-Options", "nosniff")
	c.Request.Body = http.MaxBytesReader(c.Writer, c.Request.Body, s.RequestSize)
	switch {
	case s.Token != "" && !s.hasToken(c.Request):
		c.Header("WWW-Authenticate", "Bearer")
		fail(c, http.StatusUnauthorized, codeGeneral, "send the daemon's token as Authorization: Bearer <token>")
	case s.Token == "" && isForeign(c.Request):
		fail(c, http.StatusForbidden, codeGeneral, "a request with a foreign Host or Origin needs the daemon to have a token")
	}
}

func (s *server) hasToken(request *http.Request) bool {
	scheme, token, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	given, wanted := sha256.Sum256([]byte(strings.TrimSpace(token))), sha256.Sum256([]byte(s.Token))
	return strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(given[:], wanted[:]) == 1
}

func isForeign(request *http.Request) bool {
	if !config.IsLoopback(strings.ToLower((&url.URL{Host: request.Host}).Hostname())) {
		return true
	}
	_, originHost, _ := strings.Cut(request.Header.Get("Origin"), "://")
	return request.Header.Get("Origin") != "" && !strings.EqualFold(originHost, request.Host)
}
