package api

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/gin-gonic/gin"
)

type daemonInfo struct {
	Version string `json:"version"`
	OS      string `json:"os"`
	Arch    string `json:"arch"`
	UpTime  int64  `json:"upTimeSeconds"`
	// CPUUsage is the share of one core since the start.
	CPUUsage    string `json:"cpuUsage"`
	MemoryUsed  int64  `json:"memoryUsed,omitempty,string"`
	MemoryTotal int64  `json:"memoryTotal,omitempty,string"`
}

func (s *server) describeDaemon(c *gin.Context) error {
	cpu, err := cpuTime()
	if err != nil {
		return err
	}
	upTime := time.Since(s.started)
	return replyJSON(c, daemonInfo{
		Version: s.Version, OS: runtime.GOOS, Arch: runtime.GOARCH, UpTime: int64(upTime.Seconds()),
		CPUUsage:   fmt.Sprintf("%.2f%%", 100*float64(cpu)/float64(max(upTime, time.Second))),
		MemoryUsed: procBytes("/proc/self/status", "VmRSS"), MemoryTotal: memoryTotal(),
	})
}

type usage struct {
	Version     string   `json:"version"`
	UpTime      int64    `json:"upTimeSeconds"`
	CPU         float64  `json:"cpuSeconds"`
	Memory      int64    `json:"memoryBytes,omitempty"`
	MemoryTotal int64    `json:"memoryTotalBytes,omitempty"`
	Data        int64    `json:"dataBytes"`
	DiskBudget  int64    `json:"diskBudgetBytes"`
	DiskFree    *int64   `json:"diskFreeBytes,omitempty"`
	DiskTotal   int64    `json:"diskTotalBytes,omitempty"`
	FileRoots   []string `json:"fileRoots"`
	Broker      string   `json:"broker,omitempty"`
}

func (s *server) showUsage(c *gin.Context) error {
	cpu, err := cpuTime()
	if err != nil {
		return err
	}
	journals, journalBudget := s.engine.JournalUsage()
	outboxes, outboxBudget := s.OutboxUsage()
	reply := usage{
		Version: s.Version, UpTime: int64(time.Since(s.started).Seconds()), CPU: cpu.Seconds(),
		Memory: procBytes("/proc/self/status", "RssAnon"), MemoryTotal: memoryTotal(),
		Data: journals + outboxes, DiskBudget: journalBudget + outboxBudget, FileRoots: orEmpty(s.FileRoots), Broker: s.Broker,
	}
	if disk := new(syscall.Statfs_t); syscall.Statfs(s.DataDir, disk) == nil {
		block := uint64(disk.Bsize)
		reply.DiskFree, reply.DiskTotal = new(int64(disk.Bavail*block)), int64(disk.Blocks*block)
	}
	return replyJSON(c, reply)
}

func cpuTime() (time.Duration, error) {
	var used syscall.Rusage
	err := syscall.Getrusage(syscall.RUSAGE_SELF, &used)
	return time.Duration(used.Utime.Nano() + used.Stime.Nano()), err
}

var memoryTotal = sync.OnceValue(func() int64 { return procBytes("/proc/meminfo", "MemTotal") })

// procBytes returns a size that Linux gives in kB, or 0 on another system.
func procBytes(path, name string) int64 {
	content, _ := os.ReadFile(path)
	_, after, _ := strings.Cut(string(content), name+":")
	digits, _, _ := strings.Cut(after, " kB")
	kibibytes, _ := strconv.ParseInt(strings.TrimSpace(digits), 10, 64)
	return kibibytes << 10
}
