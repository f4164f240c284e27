package child

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"sync/atomic"
	"syscall"
)

// BuildRunnel builds the daemon of the current module into a folder, with the flags of a release.
func BuildRunnel(ctx context.Context, dir string) (binary string, err error) {
	binary = filepath.Join(dir, "runnel")
	build := exec.CommandContext(ctx, "go", "build", "-trimpath", "-tags=nomsgpack", "-ldflags=-s -w", "-o", binary, "runnel/cmd/runnel") //nolint:gosec // into the caller's folder
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	if err := build.Run(); err != nil {
		return "", fmt.Errorf("building the daemon: %w", err)
	}
	return binary, nil
}

const mosquittoSettings = `user %s
listener %s 127.0.0.1
allow_anonymous true
set_tcp_nodelay true
persistence %t
persistence_location %s/
max_queued_messages 0
`

// Mosquitto prepares a broker that queues without limit. It is the first on the PATH.
func Mosquitto(dir, address string, persistent bool) (Process, error) {
	program, err := exec.LookPath("mosquitto")
	if err != nil {
		program = "/usr/sbin/mosquitto"
	}
	me, err := user.Current()
	if err != nil {
		return Process{}, err
	}
	_, port, _ := net.SplitHostPort(address)
	path := filepath.Join(dir, "mosquitto.conf")
	return Process{Argv: []string{program, "-c", path}, Address: address, Log: filepath.Join(dir, "mosquitto.log")},
		os.WriteFile(path, fmt.Appendf(nil, mosquittoSettings, me.Username, port, persistent, dir), 0o600)
}

// lastPort starts at random, to keep programs apart that run at the same time.
var lastPort = rand.Uint32() //nolint:gosec // no secret

// FreeAddresses returns loopback addresses on which nothing listens.
// Their ports are below those that the kernel hands out, so no connection takes one before its server does.
func FreeAddresses(ctx context.Context, count int) (addresses []string, err error) {
	const firstPort, ports = 10_000, 22_000
	// A process that is started meanwhile would hold the probe's socket until its exec.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	for tries := 0; len(addresses) < count; tries++ {
		address := fmt.Sprint("127.0.0.1:", firstPort+atomic.AddUint32(&lastPort, 1)%ports)
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
		if err == nil {
			addresses, err = append(addresses, address), listener.Close()
		}
		if err != nil && tries > 100 {
			return nil, err
		}
	}
	return addresses, nil
}
