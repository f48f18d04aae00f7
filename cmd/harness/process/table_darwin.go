package process

import (
	"strconv"

	"golang.org/x/sys/unix"
)

// zombie is SZOMB in sys/proc.h.
const zombie = 5

func lookUp(pid int) (entry, bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || pid <= 0 || int(info.Proc.P_pid) != pid || info.Proc.P_stat == zombie {
		return entry{}, false
	}
	return entry{
		name:    unix.ByteSliceToString(info.Proc.P_comm[:]),
		started: strconv.FormatInt(info.Proc.P_starttime.Nano(), 10),
		parent:  int(info.Eproc.Ppid),
	}, true
}
