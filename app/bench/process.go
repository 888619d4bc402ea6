package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

// memory reads VmRSS or VmHWM, on Linux.
func (s *site) memory(field string) string {
	if megabytes, known := memoryOf(s.PID(), field); known {
		return fmt.Sprint(megabytes, " MB")
	}
	return "unknown"
}

func memoryOf(pid int, field string) (megabytes int, known bool) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), field+":")
	var kilobytes int
	_, err := fmt.Sscan(rest, &kilobytes)
	return kilobytes >> 10, err == nil
}

// cpuOf is the time that a process has spent on the cores, on Linux.
func cpuOf(pid int) (spent time.Duration, known bool) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	fields := strings.Fields(string(stat))
	if len(fields) < 15 {
		return 0, false
	}
	for _, field := range fields[13:15] { // user and system, in hundredths of a second
		ticks, _ := strconv.Atoi(field)
		spent += time.Duration(ticks) * 10 * time.Millisecond
	}
	return spent, true
}

// reportCPU prints what each process spends on each of the things that work counts.
func (b *bench) reportCPU(s *site, thing string, work func() (count int64, err error)) error {
	names, pids := []string{"server", "SQL", "Redis", "load"}, []int{s.PID(), b.mysql.PID(), b.redis.PID(), os.Getpid()}
	before := make([]time.Duration, len(pids))
	for i, pid := range pids {
		before[i], _ = cpuOf(pid)
	}
	count, err := work()
	if err != nil {
		return err
	}
	fmt.Printf("CPU for each %s:", thing)
	for i, pid := range pids {
		if after, known := cpuOf(pid); known {
			fmt.Printf("  %s %s", names[i], ((after - before[i]) / time.Duration(count)).Round(100*time.Nanosecond))
		}
	}
	fmt.Println()
	return nil
}
