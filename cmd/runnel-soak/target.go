package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"

	"runnel/internal/child"

	"github.com/eclipse/paho.mqtt.golang/packets"
)

// target is the server of the network action. It counts a row before it confirms it,
// and passes none on, so unlike a broker it has no losses or repeats of its own.
type target struct {
	address string
	isREST  bool
	// cutOff is nil while it is down.
	cutOff func()

	mu    sync.Mutex
	tally tally
}

func (t *target) rule() rule {
	action := `{"mqtt": {"server": "tcp://%s", "topic": "rows"}}`
	if t.isREST {
		action = `{"rest": {"url": "http://%s/rows", "method": "POST", "batchSize": 500, "lingerInterval": 50}}`
	}
	return rule{"target", "SELECT n, k FROM soak %s", fmt.Sprintf(action, t.address)}
}

func (t *target) start(ctx context.Context) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", t.address)
	if err != nil {
		return err
	}
	up, cancel := context.WithCancel(context.WithoutCancel(ctx))
	server := &http.Server{Handler: t, ReadHeaderTimeout: child.Patience}
	t.cutOff = func() {
		cancel()
		_, _ = listener.Close(), server.Close() // a port that stays taken fails the next start
	}
	if t.isREST {
		go server.Serve(listener) //nolint:errcheck // it ends with stop
		return nil
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go t.serveMQTT(up, conn)
		}
	}()
	return nil
}

// stop does not wait for what is under way.
func (t *target) stop() {
	if t.cutOff != nil {
		t.cutOff()
		t.cutOff = nil
	}
}

func (t *target) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if body, err := io.ReadAll(r.Body); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	} else {
		t.take(body)
	}
}

func (t *target) serveMQTT(ctx context.Context, conn net.Conn) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	in, out := bufio.NewReaderSize(conn, 64<<10), bufio.NewWriter(conn)
	for packet, err := packets.ReadPacket(in); err == nil; packet, err = packets.ReadPacket(in) {
		// A write that fails ends the reading too.
		switch m := packet.(type) {
		case *packets.ConnectPacket:
			_ = packets.NewControlPacket(packets.Connack).Write(out)
		case *packets.PublishPacket:
			t.take(m.Payload)
			_ = (&packets.PubackPacket{FixedHeader: packets.FixedHeader{MessageType: packets.Puback}, MessageID: m.MessageID}).Write(out)
		case *packets.PingreqPacket:
			_ = packets.NewControlPacket(packets.Pingresp).Write(out)
		default:
			return
		}
		if in.Buffered() == 0 {
			_ = out.Flush()
		}
	}
}

func (t *target) take(body []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	var rows []row
	if json.Unmarshal(body, &rows) != nil {
		t.tally.faults.wrong++
	}
	for _, each := range rows {
		t.tally.plain(each)
	}
}

func (t *target) count() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.tally.distinct
}

func (t *target) result(sent int) result {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.tally.result(sent)
}
