// Package api is the REST API, in eKuiper's shape.
package api

import (
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"time"

	"github.com/gin-gonic/gin"

	"runnel/internal/engine"
)

// Options configure the API.
type Options struct {
	Version string
	// Token, if set, must come with every request. Without one, only this machine's own pages and programs may call.
	Token       string
	RequestSize int64
	Log         *slog.Logger
}

type server struct {
	Options
	engine  *engine.Engine
	started time.Time
}

// New returns the API of an engine.
func New(e *engine.Engine, options Options) http.Handler {
	gin.SetMode(gin.ReleaseMode)
	s, router := &server{Options: options, engine: e, started: time.Now()}, gin.New()
	router.HandleMethodNotAllowed, router.RedirectTrailingSlash, router.UseRawPath, router.ForwardedByClientIP = true, false, true, false
	router.NoMethod(func(c *gin.Context) { c.AbortWithStatus(http.StatusMethodNotAllowed) })
	router.Use(s.recoverPanic, s.guard)
	for _, r := range s.routes() {
		router.Handle(r.method, r.path, func(c *gin.Context) {
			if err := r.handle(c); err != nil {
				r.errors.reply(c, err)
			}
		})
	}
	return router
}

type route struct {
	method, path string
	handle       func(*gin.Context) error
	errors       errorStyle
}

func (s *server) routes() []route {
	const get, post, put, del = http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete
	return []route{
		{get, "/", s.describeDaemon, usual},
		{post, "/", s.describeDaemon, usual},
		{get, "/ping", func(*gin.Context) error { return nil }, usual},

		{post, "/streams", s.createStream, streamErrors},
		{get, "/streams", s.listStreams, streamErrors},
		{get, "/streamdetails", s.listStreamDetails, streamErrors},
		{get, "/streams/:name", s.showStream, streamErrors},
		{get, "/streams/:name/schema", s.showStreamSchema, streamErrors},
		{put, "/streams/:name", s.putStream, streamErrors},
		{del, "/streams/:name", s.deleteStream, usual},

		{post, "/rules", s.createRule, usual},
		{get, "/rules", s.listRules, usual},
		{post, "/rules/validate", s.validateRule, usual},
		{get, "/rules/status/all", s.listStatuses, usual},
		{get, "/rules/:id", s.showRule, usual},
		{put, "/rules/:id", s.putRule, usual},
		{del, "/rules/:id", s.deleteRule, always400},
		{post, "/rules/:id/start", s.command(engine.Start, "Rule %s was started"), usual},
		{post, "/rules/:id/stop", s.command(engine.Stop, "Rule %s was stopped."), usual},
		{post, "/rules/:id/restart", s.command(engine.Restart, "Rule %s was restarted"), usual},
		{get, "/rules/:id/status", s.showStatus, usual},
		{get, "/v2/rules/:id/status", s.showStatus, usual},
		{get, "/rules/:id/topo", s.showTopology, usual},
		{get, "/rules/:id/explain", s.explain, usual},

		{get, "/metadata/sources/yaml/:type", s.listConfKeys, confKeyErrors},
		{put, "/metadata/sources/:type/confKeys/:key", s.putConfKey, confKeyErrors},
		{del, "/metadata/sources/:type/confKeys/:key", s.deleteConfKey, confKeyErrors},

		{post, "/connections", s.createConnection, always400},
		{get, "/connections", s.listConnections, always400},
		{get, "/connections/:id", s.showConnection, always400},
		{put, "/connections/:id", s.updateConnection, always400},
		{del, "/connections/:id", s.deleteConnection, always400},
	}
}

func (s *server) recoverPanic(c *gin.Context) {
	defer func() {
		if cause := recover(); cause != nil {
			s.Log.Error("a request failed", "path", c.FullPath(), "panic", cause, "stack", string(debug.Stack()))
			fail(c, http.StatusInternalServerError, codeGeneral, fmt.Sprint("internal error: ", cause))
		}
	}()
	c.Next()
}
