package engine

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"runnel/internal/journal"
	"runnel/internal/testkit/crashfs"
)

// crash is what is left at one write or sync, and what the outside world has seen by then.
type crash struct {
	image crashfs.Image
	// resume gives the disk after a kill. It is nil after a power cut.
	resume func() *crashfs.Disk
	// boot is the one that follows.
	boot string
	// The messages below promised must come out, and those from next on have not been offered yet.
	promised, next int
	delivered      []string
}

// crashSite runs rules on a disk that notes a crash at every step.
type crashSite struct {
	*rig
	// random is for the disk's steps, which any goroutine can take, and choices for the test's own.
	random, choices *rand.Rand

	mu           sync.Mutex
	crashes      []crash
	acknowledged []time.Time
	next         int
	store        []byte
}

const (
	crashBatch  = 3
	foreignLine = "not ours\n"
	crashWindow = "SELECT collect(n) AS ns FROM demo GROUP BY TUMBLINGWINDOW(ss, %d)"
	everyRow    = "SELECT n, n % 2 AS k, lag(n) AS before FROM demo"
)

var crashActions = map[string]string{
	"lines":  `{"file":{"path":"lines/a.txt","rollingCount":7}}`,
	"csv":    `{"file":{"path":"csv/{{.k}}/a.csv","fileType":"csv","hasHeader":true,"rollingInterval":"4s","rollingNamePattern":"suffix"}}`,
	"json":   `{"file":{"path":"json/a.gz","fileType":"json","compression":"gzip","rollingCount":50}}`,
	"append": `{"file":{"path":"append/a.txt","ifExists":"append","rollingCount":100}}`,
	"uplink": `{"uplink":{"sendSingle":true}}`,
	"pipe":   `{"memory":{"topic":"pipe"}}`,
}

func (s *crashSite) newDisk() *crashfs.Disk {
	d, err := crashfs.New(s.home)
	require.NoError(s.t, err)
	return d
}

// watch goes on with a disk, and notes the crashes at the steps that are wanted.
func (s *crashSite) watch(d *crashfs.Disk, wanted func(step int) bool) {
	s.files, s.crashes = d.FS(), nil
	d.Yields = rand.New(rand.NewPCG(s.choices.Uint64(), 0))
	steps := 0
	d.Step = func() {
		if steps++; !wanted(steps) {
			return
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		secondAgo, _ := slices.BinarySearchFunc(s.acknowledged, time.Now().Add(-time.Second), time.Time.Compare)
		delivered := s.uplink.received("uplink")
		note := func(c crash) {
			c.image, c.next, c.delivered = s.withStore(c.image), s.next, delivered
			s.crashes = append(s.crashes, c)
		}
		// A kill leaves the same at most steps, since a sync changes nothing for it.
		if note(crash{image: d.PowerCut(s.random), boot: s.boot + "cut;", promised: secondAgo}); s.random.IntN(3) == 0 {
			image, resume := d.Killed()
			note(crash{image: image, resume: resume, boot: s.boot, promised: len(s.acknowledged)})
		}
	}
}

// withStore adds the store's file. bbolt keeps its own promise, so any state of it between two steps will do.
func (s *crashSite) withStore(image crashfs.Image) crashfs.Image {
	path := filepath.Join(s.home, "store", "runnel.db")
	if now, _ := os.ReadFile(path); !bytes.Equal(now, s.store) {
		s.store = now
	}
	image[path] = s.store
	return image
}

func (s *crashSite) offerBatch() {
	s.mu.Lock()
	s.next += crashBatch
	s.mu.Unlock()
	s.send(numbered(s.next-crashBatch, s.next)...)
	s.mu.Lock()
	s.acknowledged = append(s.acknowledged, slices.Repeat([]time.Time{time.Now()}, crashBatch)...)
	s.mu.Unlock()
	pass(450 * time.Millisecond)
}

func (s *crashSite) putWindow(seconds int) {
	require.NoError(s.t, s.PutRule("window", ruleText(fmt.Sprintf(crashWindow, seconds), `{"file":{"path":"window/a.txt","rollingCount":2}}`)))
}

// live has checkpoints, rolls, an outage of the uplink, an update that closes a window, and a restart.
func (s *crashSite) live() []crash {
	for _, dir := range []string{"lines", "append"} {
		require.NoError(s.t, os.MkdirAll(s.path(dir), 0o755))
		require.NoError(s.t, os.WriteFile(s.path(dir+"/a.txt"), []byte(foreignLine), 0o644))
	}
	s.putWindow(3)
	s.stream(`CREATE STREAM piped () WITH (DATASOURCE="pipe", TYPE="memory")`)
	require.NoError(s.t, s.PutRule("piped", ruleText("SELECT n, lag(n) AS before FROM piped", `{"file":{"path":"piped/a.txt"}}`)))
	for id, action := range crashActions {
		require.NoError(s.t, s.PutRule(id, ruleText(everyRow, action)))
	}
	s.close()
	s.watch(s.newDisk(), func(step int) bool { return !testing.Short() || step%10 == 0 })
	s.open()
	for i := range 56 {
		if i > 40 && i%3 == 0 {
			s.checkpoints.request(true) // while the batch is being worked on
		}
		switch s.offerBatch(); i {
		case 12:
			s.uplink.downFor("uplink")
		case 27:
			s.putWindow(2)
			require.NoError(s.t, s.PutRule("lines", ruleText(everyRow+" WHERE n >= 0", crashActions["lines"])))
		case 32:
			s.restart()
		case 45:
			s.uplink.set(nil)
		}
	}
	s.close()
	return s.crashes
}

// recover starts on what a crash left, sends some more, and checks all output. It returns the crashes at one step on the way.
func (s *crashSite) recover(c crash, crashAgainAt int) []crash {
	require.NoError(s.t, c.image.Restore())
	s.boot, s.acknowledged, s.next, s.uplink.got["uplink"] = c.boot, nil, c.next, slices.Clone(c.delivered)
	disk := s.newDisk
	if c.resume != nil {
		disk = c.resume
	}
	s.watch(disk(), func(step int) bool { return step == crashAgainAt })
	// A long replay asks for a checkpoint in its course.
	hurried := s.choices.IntN(2) == 0
	if s.open(); hurried {
		s.checkpoints.request(true)
	}
	pass(time.Second)
	s.mu.Lock()
	again := s.crashes
	s.mu.Unlock()
	s.offerBatch()
	pass(4 * time.Second)
	s.close()
	s.check(c)
	for i := range again {
		// A kill can be followed by a power cut, which then takes what was not yet synced.
		if again[i].promised = c.promised; again[i].resume == nil && c.resume != nil {
			again[i].promised = max(0, c.promised-3*crashBatch)
		}
	}
	return again
}

func (s *crashSite) check(c crash) {
	outputs := map[string][]int{"csv": slices.Sorted(slices.Values(append(s.numbersIn("csv/0"), s.numbersIn("csv/1")...)))}
	for _, name := range []string{"lines", "json", "append", "window", "piped"} {
		outputs[name] = s.numbersIn(name)
	}
	// The uplink may get again what it had, but never one row before another.
	for _, payload := range s.uplink.received("uplink") {
		var row struct{ N int }
		require.NoError(s.t, json.Unmarshal([]byte(payload), &row))
		if !slices.Contains(outputs["uplink"], row.N) {
			outputs["uplink"] = append(outputs["uplink"], row.N)
		}
	}
	for name, numbers := range outputs {
		describe := fmt.Sprintf("%s, in boot %q, %d promised and %d offered: %v", name, c.boot, c.promised, c.next, numbers)
		require.True(s.t, slices.IsSorted(numbers) && len(slices.Compact(slices.Clone(numbers))) == len(numbers), "repeats in "+describe)
		require.True(s.t, len(numbers) >= c.promised+crashBatch && (c.promised == 0 || numbers[c.promised-1] == c.promised-1), "losses in "+describe)
		require.Equal(s.t, c.next, numbers[len(numbers)-crashBatch], describe)
	}
}

// numbersIn reads a folder's files with the standard library's parsers, a current one after those rolled.
func (s *crashSite) numbersIn(dir string) (numbers []int) {
	names, _ := filepath.Glob(s.path(dir + "/a_*"))
	current, _ := filepath.Glob(s.path(dir + "/a.*"))
	foreign := 0
	for _, name := range append(names, current...) {
		content, err := os.ReadFile(name)
		require.NoError(s.t, err)
		text, hasForeign := strings.CutPrefix(string(content), foreignLine)
		if hasForeign {
			foreign++
		}
		for _, row := range s.parse(name, text) {
			if row.Before != nil {
				require.NotEmpty(s.t, numbers, "the rows before %s are lost", name)
				require.Equal(s.t, numbers[len(numbers)-1], *row.Before, "lag in %s", name)
			}
			if numbers = append(numbers, row.Ns...); row.Ns == nil {
				numbers = append(numbers, row.N)
			}
		}
	}
	require.Equal(s.t, map[string]int{"lines": 1, "append": 1}[dir], foreign, "what was in %s before", dir)
	return numbers
}

type crashRow struct {
	N      int
	Before *int
	Ns     []int
}

func (s *crashSite) parse(name, text string) (rows []crashRow) {
	switch filepath.Ext(name) {
	case ".csv":
		lines, err := csv.NewReader(strings.NewReader(text)).ReadAll()
		require.NoError(s.t, err, name)
		for _, line := range lines[1:] {
			n, err := strconv.Atoi(line[slices.Index(lines[0], "n")])
			require.NoError(s.t, err, name)
			rows = append(rows, crashRow{N: n})
		}
		return rows
	case ".gz":
		reader, err := gzip.NewReader(strings.NewReader(text))
		require.NoError(s.t, err, name)
		plain, err := io.ReadAll(reader)
		require.NoError(s.t, err, name)
		text = string(plain)
	default:
		require.True(s.t, text == "" || strings.HasSuffix(text, "\n"), "%s is torn: %q", name, text)
		text = "[" + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", ",") + "]"
	}
	require.NoError(s.t, json.Unmarshal([]byte(text), &rows), "%s: %q", name, text)
	return rows
}

// SEED chooses other tails for the power cuts to lose.
func TestACrashAtAnyWriteOrSync(t *testing.T) {
	seed, _ := strconv.ParseUint(os.Getenv("SEED"), 10, 64)
	if _, err := os.Stat("/dev/shm"); err == nil {
		t.Setenv("TMPDIR", "/dev/shm") // the store's syncs are real
	}
	synctest.Test(t, func(t *testing.T) {
		s := &crashSite{random: rand.New(rand.NewPCG(seed, 4)), choices: rand.New(rand.NewPCG(seed, 5))}
		s.rig = newRig(t, func(r *rig) { r.flags, r.journalSize, r.budget.MaxSize = journal.WithQoS(1), 16<<10, 64<<10 })
		defer s.open()
		crashes := s.live()
		require.True(t, testing.Short() || len(crashes) > 1000)
		for _, c := range crashes {
			for _, again := range s.recover(c, s.choices.IntN(400)) {
				s.recover(again, 0)
			}
		}
		t.Log(len(crashes), "crashes")
	})
}

func TestAPowerCutAfterACheckpointInAReplay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &crashSite{rig: newRig(t, func(r *rig) { r.flags = journal.WithQoS(1) })}
		defer s.open()
		s.rule("a", "SELECT lag(n) AS before FROM demo")
		s.close()
		d := s.newDisk()
		s.files = d.FS()
		s.open()
		s.send(`{"n":0}`)
		halfway := s.sequence.Load()
		s.send(`{"n":1}`)
		pass(300 * time.Millisecond) // the file is written, and the journal not yet synced
		killed, resume := d.Killed()
		s.withStore(killed)
		ledger := filepath.Join(s.rules["a"].runner.actions[0].dir, "ledger")
		s.close()

		// A ledger that cannot be read holds the rule until its replay has been given a limit.
		require.NoError(t, errors.Join(killed.Restore(), os.WriteFile(ledger, []byte("{}\n"), 0o600)))
		d = resume()
		s.files = d.FS()
		s.open()
		require.NoError(t, os.WriteFile(ledger, killed[ledger], 0o600))
		r := s.rules["a"].runner
		r.worker.mu.Lock()
		r.worker.limit = halfway
		r.worker.flush(r, time.Now())
		r.worker.step()
		r.worker.mu.Unlock()
		s.checkpoints.request(true)
		synctest.Wait()
		var cuts []crashfs.Image
		for seed := range uint64(10) {
			cuts = append(cuts, s.withStore(d.PowerCut(rand.New(rand.NewPCG(seed, 0)))))
		}
		s.close()

		for _, cut := range cuts {
			require.NoError(t, cut.Restore())
			s.files, s.boot = s.newDisk().FS(), "cut"
			s.open()
			s.send(`{"n":2}`)
			s.close()
			require.Equal(t, []string{`{"before":0}`, `{"before":1}`}, s.lines("a")[1:])
		}
	})
}

func TestAPowerCutAfterAKillSparesAFileThatWasMovedAside(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &crashSite{rig: newRig(t, func(r *rig) { r.flags = journal.WithQoS(1) })}
		defer s.open()
		require.NoError(t, errors.Join(os.MkdirAll(s.path("lines"), 0o755), os.WriteFile(s.path("lines/a.txt"), []byte(foreignLine), 0o644)))
		require.NoError(t, s.PutRule("lines", ruleText(everyRow, crashActions["lines"])))
		s.close()
		d := s.newDisk()
		var killed crashfs.Image
		var resume func() *crashfs.Disk
		d.Step = func() {
			if _, err := os.Stat(s.path("lines/a.txt")); err != nil && killed == nil {
				killed, resume = d.Killed()
				s.withStore(killed)
			}
		}
		s.files = d.FS()
		s.open()
		s.send(`{"n":0}`)
		s.close()

		require.NoError(t, killed.Restore())
		d = resume()
		var cuts []crashfs.Image
		random := rand.New(rand.NewPCG(1, 2))
		d.Step = func() { cuts = append(cuts, s.withStore(d.PowerCut(random))) }
		s.files = d.FS()
		s.open()
		s.close()
		for _, cut := range cuts {
			require.NoError(t, cut.Restore())
			s.files, s.boot = s.newDisk().FS(), "cut"
			s.open()
			s.close()
			s.numbersIn("lines")
		}
	})
}
