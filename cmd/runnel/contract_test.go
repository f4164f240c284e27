package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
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
func (c *counterpart) checkSecretIsHidden(s *site, kind described, rule string, paths ...string) {
	for _, p := range kind.Properties {
		isSecret := p.Type == "text" && regexp.MustCompile(`(?i)(password|secret|token|keyraw)$`).MatchString(p.Name)
		assert.False(s.t, isSecret && !p.Secret, "%s is not masked", p.Name)
		assert.False(s.t, (p.Secret || p.Name == "url") && !strings.Contains(c.properties, contractSecret), "the fixture must log in")
	}
	for _, path := range append(paths, "/rules/"+rule, "/rules/"+rule+"/status", "/rules/"+rule+"/explain", "/rules/"+rule+"/topo",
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

// awaitTrouble waits until a rule's status says that something is wrong, or that nothing is.
func (s *site) awaitTrouble(rule string, troubled bool) {
	s.t.Helper()
	testkit.Eventually(s.t, func(c *assert.CollectT) {
		status := s.status(rule)
		assert.Equal(c, "running", status["status"])
		assert.Equal(c, troubled, status["message"] != "", "the message is %q", status["message"])
	})
}

// checkNoLeak fails if rounds leave a goroutine or a descriptor behind each. No other test may run meanwhile.
func checkNoLeak(t *testing.T, round func(n int)) {
	const rounds = 4
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // the collector would close what was forgotten
	round(0)                                         // this starts what is started once
	goroutines, descriptors := allGoroutines(), allDescriptors()
	for n := range rounds {
		round(n + 1)
	}
	testkit.Eventually(t, func(c *assert.CollectT) {
		left := newIn(allGoroutines(), goroutines)
		assert.Less(c, len(left), rounds, strings.Join(left, "\n\n"))
		left = newIn(allDescriptors(), descriptors)
		assert.Less(c, len(left), rounds, left)
	})
}

// allGoroutines gives the stacks by id, less those of the test's own waiting.
func allGoroutines() map[string]string {
	stacks, all := make([]byte, 8<<20), map[string]string{}
	for stack := range strings.SplitSeq(string(stacks[:runtime.Stack(stacks, true)]), "\n\n") {
		if !strings.Contains(stack, "assert.EventuallyWithT") {
			all[strings.Fields(stack)[1]] = stack
		}
	}
	return all
}

func allDescriptors() map[string]string {
	all := map[string]string{}
	paths, _ := filepath.Glob("/proc/self/fd/*")
	for _, path := range paths {
		if target, err := os.Readlink(path); err == nil {
			all[path+target] = target
		}
	}
	return all
}

func newIn(now, before map[string]string) (added []string) {
	for key, what := range now {
		if _, was := before[key]; !was {
			added = append(added, what)
		}
	}
	return added
}

// uplink stands between the daemon and a server, which keeps running when the link is cut.
type uplink struct {
	t               *testing.T
	address, server string
	listener        net.Listener
	isCut           chan struct{}
	relays          sync.WaitGroup
}

// through returns a counterpart that is reached through an uplink, whose address takes the place of ADDRESS.
func through(t *testing.T, server, properties string) counterpart {
	u := &uplink{t: t, address: testkit.FreeAddress(t), server: server}
	u.mend()
	t.Cleanup(u.cut)
	return counterpart{strings.NewReplacer("ADDRESS", u.address, "SECRET", contractSecret).Replace(properties), u.cut, u.mend}
}

func (u *uplink) mend() {
	listener, err := new(net.ListenConfig).Listen(u.t.Context(), "tcp", u.address)
	require.NoError(u.t, err)
	u.listener, u.isCut = listener, make(chan struct{})
	u.relays.Go(func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			u.relays.Go(func() { u.relay(near) })
		}
	})
}

func (u *uplink) relay(near net.Conn) {
	defer near.Close()
	far, err := new(net.Dialer).DialContext(u.t.Context(), "tcp", u.server)
	if err != nil {
		return
	}
	defer far.Close()
	ended := make(chan struct{}, 2)
	for _, ends := range [][2]net.Conn{{near, far}, {far, near}} {
		go func() {
			_, _ = io.Copy(struct{ io.Writer }{ends[0]}, struct{ io.Reader }{ends[1]}) // splicing would leave pipes open
			ended <- struct{}{}
		}()
	}
	select {
	case <-ended:
	case <-u.isCut:
	}
}

func (u *uplink) cut() {
	if u.listener.Close() == nil {
		close(u.isCut)
		u.relays.Wait()
	}
}

func ruleJSON(id, query, action, properties string) string {
	return fmt.Sprintf(`{"id": %q, "sql": %q, "actions": [{%q: %s}]}`, id, query, action, properties)
}
