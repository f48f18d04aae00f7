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

// lookUp reads a running process's entry from /proc.
func lookUp(pid int) (tableEntry, bool) {
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	stat := string(data)

	// The name stands in brackets, and may hold brackets and blanks itself.
	nameStart, nameEnd := strings.IndexByte(stat, '('), strings.LastIndexByte(stat, ')')
	fields := strings.Fields(stat[nameEnd+1:])
	const stateField, parentField, startedField = 0, 1, 19
	if nameStart < 0 || nameEnd < nameStart || len(fields) <= startedField {
		return tableEntry{}, false
	}
	if state := fields[stateField]; state == "Z" || state == "X" { // a zombie, or dead
		return tableEntry{}, false
	}

	parent, _ := strconv.Atoi(fields[parentField])
	return tableEntry{
		name:    stat[nameStart+1 : nameEnd],
		started: bootID() + "+" + fields[startedField],
		parent:  parent,
	}, true
}

func arguments(pid int) []string {
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cmdline")
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == 0 })
}
