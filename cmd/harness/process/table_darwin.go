package process

import (
	"encoding/binary"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// zombie is SZOMB in sys/proc.h.
const zombie = 5

func lookUp(pid int) (tableEntry, bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || pid <= 0 || int(info.Proc.P_pid) != pid || info.Proc.P_stat == zombie {
		return tableEntry{}, false
	}
	return tableEntry{
		name:    unix.ByteSliceToString(info.Proc.P_comm[:]),
		started: strconv.FormatInt(info.Proc.P_starttime.Nano(), 10),
		parent:  int(info.Eproc.Ppid),
	}, true
}

// arguments reads a count, and then the program's path, the arguments and the environment, each ended by NULs.
func arguments(pid int) []string {
	const countSize = 4
	data, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil || len(data) <= countSize {
		return nil
	}
	count := int(binary.NativeEndian.Uint32(data))
	words := strings.FieldsFunc(string(data[countSize:]), func(r rune) bool { return r == 0 })
	return words[min(1, len(words)):min(1+count, len(words))]
}
