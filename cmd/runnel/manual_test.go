package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/config"
	"runnel/internal/testkit"
)

var (
	consoleBlock = regexp.MustCompile("(?s)```console\n(.*?)```")
	// A command goes on over lines that are indented.
	consoleStep = regexp.MustCompile(`(?m)^\$ (.*(?:\n +.*)*)\n((?:[^$\n].*\n|\n)*)`)
	// A block whose first line is a comment with a file's name is that file.
	fileBlock = regexp.MustCompile("(?s)```(?:yaml\n#|sql\n--) ([\\w.-]+\\.(?:yaml|sql))\n(.*?)```")
	changes   = regexp.MustCompile(`mosquitto_pub| -d | -X |runnel (import|(stream|rule) (create|start|stop|restart|delete))`)
)

// TestManual runs each page's console blocks, top to bottom, on a fresh daemon.
// "..." in the output stands for anything. A command that only looks is repeated until it matches.
func TestManual(t *testing.T) {
	pages, err := filepath.Glob("../../docs/*.md")
	require.NoError(t, err)
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		require.NoError(t, err)
		if blocks := consoleBlock.FindAllStringSubmatch(string(text), -1); blocks != nil {
			t.Run(filepath.Base(page), func(t *testing.T) {
				t.Parallel()
				runBlocks(t, blocks, fileBlock.FindAllStringSubmatch(string(text), -1))
			})
		}
	}
}

func runBlocks(t *testing.T, blocks, files [][]string) {
	testkit.Program(t, "curl")
	publisher, home := testkit.Program(t, "mosquitto_pub"), t.TempDir()
	s := newSite(t, func(c *config.Config) {
		c.Data, c.PushListen = filepath.Join(home, "data"), testkit.FreeAddress(t)
		c.FileRoots = []string{filepath.Join(c.Data, filesDir), filepath.Join(home, "tmp")}
	})
	brokerAddress := strings.TrimPrefix(s.broker.URL(), "tcp://")
	_, port, _ := net.SplitHostPort(brokerAddress)
	localize := strings.NewReplacer("localhost:9081", strings.TrimPrefix(s.url, "http://"), "127.0.0.1:1883", brokerAddress,
		"localhost:10081", s.config.PushListen, "/tmp/", home+"/tmp/")
	prelude := fmt.Sprintf("curl() { command curl -sS --noproxy '*' \"$@\"; }; mosquitto_pub() { %s -h 127.0.0.1 -p %s \"$@\"; }\n", publisher, port)
	for _, file := range files {
		require.NoError(t, os.WriteFile(filepath.Join(home, file[1]), []byte(file[2]), 0o600))
	}
	variables := append(os.Environ(), "RUNNEL_URL="+s.url, "PATH="+filepath.Dir(program(t))+":"+os.Getenv("PATH"))
	for _, block := range blocks {
		steps := consoleStep.FindAllStringSubmatch(localize.Replace(block[1]), -1)
		require.NotEmpty(t, steps, block[1])
		for _, step := range steps {
			want := "(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(step[2])), `\.\.\.`, ".*") + "$"
			run := func(c require.TestingT) {
				shell := exec.CommandContext(t.Context(), "sh", "-c", prelude+step[1])
				shell.Dir, shell.Env = home, variables
				output, err := shell.CombinedOutput()
				if strings.HasPrefix(step[2], "runnel: ") || strings.Contains(step[2], "\nrunnel: ") {
					require.Error(c, err, "%s shows an error, and so must fail", step[1])
					err = nil
				}
				require.NoError(c, err, "%s\n%s", step[1], output)
				require.Regexp(c, want, strings.TrimSpace(string(output)), step[1])
			}
			if changes.MatchString(step[1]) {
				run(t)
			} else {
				testkit.Eventually(t, func(c *assert.CollectT) { run(c) })
			}
		}
	}
}
