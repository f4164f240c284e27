package api

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strconv"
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
	MemoryUsed  string `json:"memoryUsed,omitempty"`
	MemoryTotal string `json:"memoryTotal,omitempty"`
}

func (s *server) describeDaemon(c *gin.Context) error {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		return err
	}
	upTime := time.Since(s.started)
	return replyJSON(c, daemonInfo{
		Version: s.Version, OS: runtime.GOOS, Arch: runtime.GOARCH, UpTime: int64(upTime.Seconds()),
		CPUUsage:   fmt.Sprintf("%.2f%%", 100*float64(usage.Utime.Nano()+usage.Stime.Nano())/float64(max(upTime, time.Second))),
		MemoryUsed: procBytes("/proc/self/status", "VmRSS"), MemoryTotal: procBytes("/proc/meminfo", "MemTotal"),
	})
}

// procBytes returns a size that Linux gives in kB, or "" on another system.
func procBytes(path, name string) string {
	content, _ := os.ReadFile(path)
	match := regexp.MustCompile(name + `:\s+(\d+) kB`).FindSubmatch(content)
	if match == nil {
		return ""
	}
	kibibytes, _ := strconv.ParseInt(string(match[1]), 10, 64)
	return strconv.FormatInt(kibibytes<<10, 10)
}
