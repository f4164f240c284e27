// Package api is the REST API, in eKuiper's shape.
package api

import (
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"time"

	"github.com/gin-gonic/gin"

	"runnel/api/console"
	"runnel/internal/engine"
	"runnel/internal/ruleset"
	"runnel/internal/webserver"
)

// Options configure the API.
type Options struct {
	Version string
	// Token, if set, must come with every request. Without one, only this machine's own pages and programs may call.
	Token       string
	RequestSize int64
	// ReadFile reads a file that an import names, if that is allowed.
	ReadFile func(path string, limit int64) ([]byte, error)
	Log      *slog.Logger

	// These are for /usage. Broker has no credentials.
	DataDir, Broker string
	FileRoots       []string
	OutboxUsage     func() (used, most int64)
}

type server struct {
	Options
	engine  *engine.Engine
	started time.Time
	// importReport has the faults of the last import.
	importReport atomic.Pointer[ruleset.Export]
	trials       trials
}

// New returns the API of an engine.
func New(e *engine.Engine, options Options) http.Handler {
	gin.SetMode(gin.ReleaseMode)
	s, router := &server{Options: options, engine: e, started: time.Now()}, gin.New()
	router.HandleMethodNotAllowed, router.RedirectTrailingSlash, router.UseRawPath, router.ForwardedByClientIP = true, false, true, false
	router.NoMethod(func(c *gin.Context) { c.AbortWithStatus(http.StatusMethodNotAllowed) })
	// The console comes before the guard, since it is what asks for the token.
	router.GET("/console", func(c *gin.Context) {
		c.Header("Location", "console/") // relative, for a proxy that adds a prefix
		c.Status(http.StatusFound)
	})
	router.GET("/console/*name", func(c *gin.Context) { console.Serve(c.Writer, c.Request, c.Param("name")[1:]) })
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

const get, post, put, del = http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete

type route struct {
	method, path string
	handle       func(*gin.Context) error
	errors       errorStyle
}

func (s *server) routes() []route {
	return slices.Concat(streamCalls{s, "stream"}.routes(), streamCalls{s, "table"}.routes(), []route{
		{get, "/", s.describeDaemon, usual},
		{post, "/", s.describeDaemon, usual},
		{get, "/ping", func(*gin.Context) error { return nil }, usual},
		{get, "/health", s.showHealth, usual},
		{get, "/overview", s.showOverview, usual},
		{get, "/usage", s.showUsage, usual},
		{get, "/metrics", s.showMetrics, usual},
		{get, "/openapi.json", showOpenAPI, usual},

		{post, "/rules", s.createRule, usual},
		{get, "/rules", s.listRules, usual},
		{post, "/rules/validate", s.validateRule, usual},
		{post, "/rules/preview", s.preview, always400},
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
		{get, "/rules/:id/schema", s.showRuleSchema, usual},
		{get, "/rules/:id/tap", s.tap, usual},
		{get, "/rules/:id/steps", s.showSteps, usual},
		{get, "/rules/:id/files", s.listFiles, usual},
		{get, "/rules/:id/files/tail", s.showFileTail, usual},

		{put, "/rules/:id/tags", s.retag(replaceTags), usual},
		{http.MethodPatch, "/rules/:id/tags", s.retag(addTags), usual},
		{del, "/rules/:id/tags", s.retag(removeTags), usual},
		{get, "/rules/tags/match", s.matchTags, usual},
		{post, "/rules/bulkstart", s.commandTagged(engine.Start), usual},
		{post, "/rules/bulkstop", s.commandTagged(engine.Stop), usual},

		{get, "/flows", listing(s.engine.FlowNames), usual},
		{post, "/flows", creating("flow", s.engine.CreateFlow), usual},
		{get, "/flows/:name", showing(s.engine.Flow), usual},
		{put, "/flows/:name", s.storing(ruleset.Flow, s.engine.PutFlow), usual},
		{del, "/flows/:name", dropping("flow", s.engine.DeleteFlow), usual},

		{get, "/models", listing(s.engine.ModelNames), usual},
		{post, "/models", creating("model", s.engine.CreateModel), usual},
		{get, "/models/:name", showing(s.engine.Model), usual},
		{put, "/models/:name", s.storing(ruleset.Model, s.engine.PutModel), usual},
		{del, "/models/:name", dropping("model", s.engine.DeleteModel), usual},
		{get, "/models/:name/status", s.showModelStatus, usual},
		{get, "/assets", s.listAssets, usual},
		{post, "/assets", creating("asset", s.engine.CreateAsset), usual},
		{get, "/assets/:id", s.showAsset, usual},
		{put, "/assets/:id", s.storing(ruleset.Asset, s.engine.PutAsset), usual},
		{del, "/assets/:id", dropping("asset", s.engine.DeleteAsset), usual},
		{post, "/assets/:id/properties", s.setProperties, usual},

		{post, "/ruleset/export", s.exportRuleset, usual},
		{post, "/ruleset/import", s.importRuleset, always400},
		{get, "/data/export", s.exportData, usual},
		{post, "/data/export", s.exportData, usual},
		{post, "/data/import", s.importData, always400},
		{get, "/data/import/status", s.showImportStatus, usual},

		{post, "/kettle/translate", s.translateKettle, always400},
		{post, "/ruletest", s.createTrial, always400},
		{post, "/ruletest/:id/start", s.startTrial, always400},
		{del, "/ruletest/:id", s.deleteTrial, always400},
		{get, "/test/:id", s.showTrial, usual},

		{get, "/metadata/sources", listTypes(s.sourceTypes), usual},
		{get, "/metadata/sources/:type", showType(s.sourceTypes), usual},
		{get, "/metadata/sinks", listTypes(s.sinkTypes), usual},
		{get, "/metadata/sinks/:type", showType(s.sinkTypes), usual},
		{post, "/metadata/sinks/:type/targets", s.listTargets, usual},
		{get, "/metadata/nodes", listTypes(s.nodeTypes), usual},
		{get, "/metadata/connections", listTypes(s.connectionTypes), usual},
		{get, "/metadata/operators", listTypes(operatorTypes), usual},
		{get, "/metadata/functions", listFunctions, usual},
		{get, "/metadata/sources/yaml/:type", s.listConfKeys, confKeyErrors},
		{put, "/metadata/sources/:type/confKeys/:key", s.putConfKey, confKeyErrors},
		{del, "/metadata/sources/:type/confKeys/:key", s.deleteConfKey, confKeyErrors},

		{post, "/connections", s.createConnection, always400},
		{get, "/connections", s.listConnections, always400},
		{get, "/connections/:id", s.showConnection, always400},
		{put, "/connections/:id", s.updateConnection, always400},
		{del, "/connections/:id", s.deleteConnection, always400},
	})
}

func (s *server) guard(c *gin.Context) {
	c.Request.Body = http.MaxBytesReader(c.Writer, c.Request.Body, s.RequestSize)
	if status, reason := webserver.Guard(c.Writer, c.Request, s.Token); status != 0 {
		fail(c, status, codeGeneral, reason)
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
