package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"runnel/internal/child"
)

type daemon struct{ child.Process }

var errRefused = errors.New("the daemon refused")

// client leaves no connection open, which would count among the daemon's descriptors.
var client = http.Client{Timeout: child.Patience, Transport: &http.Transport{DisableKeepAlives: true}}

func (d *daemon) put(ctx context.Context, path, body string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPut, "http://"+d.Address+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	reply, err := client.Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	if reply.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%w PUT %s: %s", errRefused, path, text)
	}
	return err
}

// usage is what the daemon holds. Its memory is RssAnon, which leaves out the pages of files.
type usage struct{ kibibytes, descriptors int }

func (u usage) String() string {
	return fmt.Sprintf("RssAnon %.1f MiB, %d descriptors", float64(u.kibibytes)/1024, u.descriptors)
}

func (d *daemon) usage() (u usage, err error) {
	if err := d.Alive(); err != nil {
		return u, fmt.Errorf("%w: %w", errBroken, err)
	}
	kibibytes, err := d.Number("status", "RssAnon")
	if err != nil {
		return u, err
	}
	u.kibibytes = int(kibibytes)
	open, err := os.ReadDir(fmt.Sprint("/proc/", d.PID(), "/fd"))
	u.descriptors = len(open)
	return u, err
}
