package process

import (
	"os"
	"strconv"
	"strings"
	"sync"
)

// bootID tells apart start times, which count from the boot.
var bootID = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
})

func lookUp(pid int) (tableEntry, bool) {
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	// The name stands in brackets, and may hold brackets and blanks itself.
	stat := string(data)
	from, to := strings.IndexByte(stat, '('), strings.LastIndexByte(stat, ')')
	fields := strings.Fields(stat[to+1:])
	const state, parent, started = 0, 1, 19
	if from < 0 || to < from || len(fields) <= started || fields[state] == "Z" || fields[state] == "X" {
		return tableEntry{}, false
	}
	ppid, _ := strconv.Atoi(fields[parent])
	return tableEntry{name: stat[from+1 : to], started: bootID() + "+" + fields[started], parent: ppid}, true
}

func arguments(pid int) []string {
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cmdline")
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == 0 })
}
