package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/config"
	"runnel/internal/props"
	"runnel/internal/testkit"
)

// contractSecret is the password of each fixture that has one.
const contractSecret = "sesame4contracts"

// counterpart is what a connector talks to in the contract suites.
type counterpart struct {
	// properties reach it, as a JSON object.
	properties string
	// cut makes it unreachable until mend. They are nil if it cannot be.
	cut, mend func()
}

// contract is what must hold of each connector, whose fixture gives it an F.
type contract[F any] struct {
	what     string
	fixtures map[string]func(*site) F
}

// using returns the contract with another fixture for one connector.
func (c contract[F]) using(name string, fixture func(*site) F) contract[F] {
	c.fixtures = maps.Clone(c.fixtures)
	c.fixtures[name] = fixture
	return c
}

// each runs a test on every type that the daemon has, each with a daemon and a counterpart of its own.
func (c contract[F]) each(t *testing.T, parallel bool, test func(*testing.T, *site, described, F)) {
	if parallel {
		t.Parallel()
	}
	lister := newSite(t)
	kinds := lister.described(c.what)
	lister.stop()
	for _, kind := range kinds {
		t.Run(kind.Name, func(t *testing.T) {
			if parallel {
				t.Parallel()
			}
			require.Contains(t, c.fixtures, kind.Name, "each connector needs a fixture")
			s := newSite(t, func(c *config.Config) { c.PushListen, c.LogLevel = testkit.FreeAddress(t), "debug" })
			fixture := c.fixtures[kind.Name](s)
			defer s.stop() // before its counterpart
			test(t, s, kind, fixture)
		})
	}
}

// with returns the properties with one more.
func (c *counterpart) with(t *testing.T, name string, value json.RawMessage) string {
	set, err := props.Parse([]byte(c.properties))
	require.NoError(t, err)
	return string(props.JSON(props.Set{name: value}.Over(set)))
}

// checkRefusals has create try each way in which a declared property can be wrong.
func (c *counterpart) checkRefusals(t *testing.T, kind described, create func(properties string) (int, string)) {
	refused := func(name string, value json.RawMessage, want string) {
		status, reply := create(c.with(t, name, value))
		assert.Equal(t, 400, status, "%s: %s", name, value)
		assert.Contains(t, reply, want, "%s: %s", name, value)
		assert.NotContains(t, reply, contractSecret)
	}
	refused("noSuchProperty", props.JSON(1), "unknown property")
	for _, name := range kind.Refused {
		refused(name, props.JSON("on"), name+" is not supported")
	}
	var visit func(properties []props.Description, refused func(string, json.RawMessage, string))
	visit = func(properties []props.Description, refused func(string, json.RawMessage, string)) {
		for _, p := range properties {
			refused(p.Name+"_", props.JSON(1), "did you mean")
			if wrong, known := wrongValues[p.Type]; known {
				refused(p.Name, wrong, p.Name)
			}
			if len(p.Choices) > 0 {
				refused(p.Name, props.JSON("no such choice"), p.Choices[0])
			}
			if p.Required {
				refused(p.Name, json.RawMessage("null"), p.Name)
			}
			visit(p.Properties, func(name string, value json.RawMessage, want string) {
				if value = props.JSON(props.Set{name: value}); p.Type == "list" {
					value = props.JSON([]json.RawMessage{value})
				}
				refused(p.Name, value, want)
			})
		}
	}
	visit(kind.Properties, refused)
}

var wrongValues = map[string]json.RawMessage{
	"text": props.JSON(7), "integer": props.JSON(1.5), "number": props.JSON("many"), "boolean": props.JSON("maybe"),
	"duration": props.JSON("soon"), "size": props.JSON("huge"), "list": props.JSON(7), "object": props.JSON(7),
}

// checkSecretIsHidden looks wherever properties or errors are shown. Call it while the counterpart is cut off.
func (c *counterpart) checkSecretIsHidden(s *site, kind described, paths ...string) {
	for _, p := range kind.Properties {
		isSecret := p.Type == "text" && regexp.MustCompile(`(?i)(password|secret|token|keyraw)$`).MatchString(p.Name)
		assert.False(s.t, isSecret && !p.Secret, "%s is not masked", p.Name)
		assert.False(s.t, (p.Secret || p.Name == "url") && !strings.Contains(c.properties, contractSecret), "the fixture must log in")
	}
	for _, path := range append(paths, "/rules/r", "/rules/r/status", "/rules/r/explain", "/rules/r/topo",
		"/data/export", "/connections?forceAll=true", "/overview", "/health", "/metrics") {
		_, reply := s.call("GET", path, "")
		assert.NotContains(s.t, reply, contractSecret, path)
	}
	assert.NotContains(s.t, s.logged(), contractSecret)
}

func (s *site) logged() (text string) {
	paths, _ := filepath.Glob(filepath.Join(s.config.Data, logDir, "*.log"))
	require.NotEmpty(s.t, paths)
	for _, path := range paths {
		content, err := os.ReadFile(path)
		require.NoError(s.t, err)
		text += string(content)
	}
	return text
}

// awaitTrouble waits until the status of the rule "r" says that something is wrong, or that nothing is.
func (s *site) awaitTrouble(troubled bool) {
	s.t.Helper()
	testkit.Eventually(s.t, func(c *assert.CollectT) {
		status := s.status("r")
		assert.Equal(c, "running", status["status"])
		assert.Equal(c, troubled, status["message"] != "", "the message is %q", status["message"])
	})
}

func contractRule(query, action, properties string) string {
	return fmt.Sprintf(`{"id": "r", "sql": %q, "actions": [{%q: %s}]}`, query, action, properties)
}
