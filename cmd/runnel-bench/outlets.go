package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"runnel/internal/child"
)

const outFolder, outTopic = "out", "out"

var (
	toLines = toFiles("out.jsonl", nil, readLines)
	csvFile = object{"fileType": "csv", "format": "delimited", "hasHeader": true, "delimiter": ","}
)

// A format reads a file.
type format func(name string, in io.Reader, r *reading) error

func toFiles(name string, props object, read format) outlet {
	return func(_ context.Context, t *trial) (target, error) {
		return filesAt(t.path(outFolder+"/*"), read, func(rule string) object {
			all := object{"path": t.path(outFolder + "/" + rule + "-" + name), "sendSingle": true, "rollingNamePattern": "suffix"}
			maps.Copy(all, props)
			return all
		}), nil
	}
}

func filesAt(pattern string, read format, props func(string) object) target {
	paths := func() []string {
		found, _ := filepath.Glob(pattern) // no file is found with a bad one
		return found
	}
	return target{
		kind: "file", props: props,
		size: func() (size int64) {
			for _, path := range paths() {
				if info, err := os.Stat(path); err == nil {
					size += info.Size()
				}
			}
			return size
		},
		read: func(r *reading) error {
			for _, path := range paths() {
				file, err := os.Open(path)
				if err != nil {
					return err
				}
				if err := cmp.Or(read(filepath.Base(path), file, r), file.Close()); err != nil {
					r.add(err.Error()) // a damaged file is wrong output
				}
			}
			return nil
		},
	}
}

func eachLine(in io.Reader, take func([]byte)) error {
	lines := bufio.NewScanner(in)
	for lines.Buffer(nil, mostBytes); lines.Scan(); {
		if len(lines.Bytes()) > 0 {
			take(lines.Bytes())
		}
	}
	return lines.Err()
}

func readLines(_ string, in io.Reader, r *reading) error { return eachLine(in, r.json) }

// readNamedLines gives each line as its file's name, less the rule and the time, and then its text.
func readNamedLines(name string, in io.Reader, r *reading) error {
	name = name[len("r0-"):strings.LastIndexAny(name, "-_")]
	return eachLine(in, func(line []byte) { r.add(name + " " + string(line)) })
}

func readArray(_ string, in io.Reader, r *reading) error {
	decoder := json.NewDecoder(in)
	_, err := decoder.Token()
	for element := (json.RawMessage{}); err == nil && decoder.More(); {
		if err = decoder.Decode(&element); err == nil {
			r.json(element)
		}
	}
	if err == nil {
		_, err = decoder.Token()
	}
	return err
}

// readCSV takes cells that read as numbers for numbers. None has a line break.
func readCSV(_ string, in io.Reader, r *reading) error {
	var header []string
	cells := func(line []byte) []string {
		cells, _ := csv.NewReader(bytes.NewReader(line)).Read() // a bad line gives a wrong row
		return cells
	}
	parse := func(line []byte) any {
		row := object{}
		for n, cell := range cells(line) {
			row[header[n%len(header)]] = fromJSON([]byte(cell))
		}
		return row
	}
	return eachLine(in, func(line []byte) {
		if len(header) == 0 {
			header = cells(line)
		} else {
			r.record(line, parse)
		}
	})
}

func readGzip(name string, in io.Reader, r *reading) error {
	plain, err := gzip.NewReader(in)
	if err != nil {
		return err
	}
	return readLines(name, plain, r)
}

func readZstd(name string, in io.Reader, r *reading) error {
	plain, err := zstd.NewReader(in)
	if err != nil {
		return err
	}
	defer plain.Close()
	return readLines(name, plain, r)
}

// An inbox keeps what comes over the network, to be read once the engine is done.
type inbox struct {
	mu       sync.Mutex
	received []received
	// slab holds their bytes, since an allocation for each would slow the engine's target down.
	slab []byte
}

type received struct {
	topic, payload []byte
	at             time.Time
}

func (b *inbox) put(topic, payload []byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if size := len(topic) + len(payload); cap(b.slab)-len(b.slab) < size {
		b.slab = make([]byte, 0, max(size, 1<<20))
	}
	start := len(b.slab)
	b.slab = append(append(b.slab, topic...), payload...)
	b.received = append(b.received, received{b.slab[start:][:len(topic)], b.slab[start+len(topic):], time.Now()})
}

func (b *inbox) all() []received {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.received
}

// delays has the time from each message to the row that has its number as seq.
func (b *inbox) delays(sentAt []time.Time) (delays []time.Duration) {
	if len(sentAt) == 0 {
		return nil
	}
	for _, m := range b.all() {
		var row struct{ Seq *uint }
		if json.Unmarshal(m.payload, &row) == nil && row.Seq != nil && *row.Seq < uint(len(sentAt)) {
			delays = append(delays, m.at.Sub(sentAt[*row.Seq]))
		}
	}
	return delays
}

func (b *inbox) target(kind string, props object, take func(received, *reading)) target {
	return target{
		kind: kind, props: func(string) object { return maps.Clone(props) },
		size: func() int64 { return int64(len(b.all())) },
		read: func(r *reading) error {
			for _, m := range b.all() {
				take(m, r)
			}
			return nil
		},
	}
}

func takePayload(m received, r *reading) { r.json(m.payload) }

// takeWithTopic gives a message as its topic and then its text.
func takeWithTopic(m received, r *reading) { r.add(string(m.topic) + " " + string(m.payload)) }

func toMQTT(take func(received, *reading)) outlet {
	return func(_ context.Context, t *trial) (target, error) {
		return t.inbox.target("mqtt", object{"server": "tcp://" + t.broker, "topic": outTopic, "qos": t.options.qos, "sendSingle": true}, take), nil
	}
}

func (t *trial) serveHTTP(ctx context.Context, handle http.HandlerFunc) (url string, err error) {
	listener, err := t.listen(ctx)
	if err != nil {
		return "", err
	}
	server := &http.Server{Handler: handle, ReadHeaderTimeout: child.Patience}
	go server.Serve(listener) //nolint:errcheck // it ends with its listener
	return "http://" + listener.Addr().String(), nil
}

func toREST(ctx context.Context, t *trial) (target, error) {
	return t.restTarget(ctx, func() bool { return true })
}

// toRESTAfterOutage is down until all messages are in.
func toRESTAfterOutage(ctx context.Context, t *trial) (target, error) {
	return t.restTarget(ctx, t.allSent.Load)
}

func (t *trial) restTarget(ctx context.Context, up func() bool) (target, error) {
	url, err := t.serveHTTP(ctx, func(reply http.ResponseWriter, request *http.Request) {
		if !up() {
			reply.WriteHeader(http.StatusServiceUnavailable)
		} else if body, err := io.ReadAll(request.Body); err == nil {
			t.inbox.put(nil, body)
		}
	})
	return t.inbox.target("rest", object{"url": url + "/rows", "method": "post"}, takePayload), err
}

// loggedRow finds a row in a line of either engine's log, where it is quoted.
var loggedRow = regexp.MustCompile(`\{\\".*\}`)

func toLog(_ context.Context, t *trial) (target, error) {
	// The peer's log files roll, and the oldest are deleted.
	t.Env = append(t.Env, "KUIPER__BASIC__CONSOLELOG=true", "KUIPER__BASIC__FILELOG=false")
	unquote := func(quoted []byte) any {
		text, _ := strconv.Unquote(`"` + string(quoted) + `"`) // a bad line gives a wrong row
		return fromJSON([]byte(text))
	}
	logged := filesAt(t.Log, func(_ string, in io.Reader, r *reading) error {
		return eachLine(in, func(line []byte) {
			if bytes.Contains(line, []byte(`{\"device\"`)) {
				r.record(loggedRow.Find(line), unquote)
			}
		})
	}, func(string) object { return object{"sendSingle": true} })
	logged.kind = "log"
	return logged, nil
}

// asked is for output that only the daemon's API shows.
func asked(kind string, props object, read func(*reading) error) target {
	return target{kind: kind, props: func(string) object { return maps.Clone(props) }, read: read, live: true, size: func() int64 {
		r := reading{known: map[string]tally{}}
		_ = read(&r) // the reading that counts fails too
		return int64(r.digest>>2) + int64(r.rows)
	}}
}

func toNop(ctx context.Context, t *trial) (target, error) {
	counted := asked("nop", object{"sendSingle": true}, func(r *reading) error {
		text, err := t.get(ctx, "/rules/r0/status")
		status, _ := fromJSON(text).(object)
		for key, count := range status {
			if strings.HasPrefix(key, "sink_nop") && strings.HasSuffix(key, "records_out_total") {
				r.rows += int(number(count))
			}
		}
		return err
	})
	counted.countOnly = true
	return counted, nil
}

const assetCount = 20

func createAssets(ctx context.Context, t *trial) error {
	err := t.send(ctx, http.MethodPut, "/models/meter", object{"properties": object{"temp": object{"type": "DOUBLE"}}})
	for n := 0; n < assetCount && err == nil; n++ {
		err = t.send(ctx, http.MethodPut, fmt.Sprint("/assets/dev-", n), object{"model": "meter"})
	}
	return err
}

// toAssets gives the latest temp of each device.
func toAssets(ctx context.Context, t *trial) (target, error) {
	return asked("asset", object{"assetField": "device"}, func(r *reading) error {
		for _, id := range numbered(assetCount, "dev-%d") {
			var asset struct {
				Properties struct{ Temp struct{ Value *float64 } }
			}
			text, err := t.get(ctx, "/assets/"+id)
			if err := cmp.Or(err, json.Unmarshal(text, &asset)); err != nil {
				return err
			}
			if temp := asset.Properties.Temp.Value; temp != nil {
				r.add(object{"device": id, "temp": *temp})
			}
		}
		return nil
	}), nil
}
