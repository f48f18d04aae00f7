//go:build unix

package journal

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"gh-monitor/cycle/disk"
)

const faultVariable = "JOURNAL_TEST_FAULT"

// TestMain lets the test program stand for a process that meets a fault.
func TestMain(m *testing.M) {
	if fault := os.Getenv(faultVariable); fault != "" {
		n, _ := strconv.Atoi(os.Args[3])
		if err := runWithFault(fault, os.Args[1], os.Args[2], n); err != nil {
			fmt.Println(err)
		}
		syscall.Exit(0) // os.Exit lingers for a second under the race detector
	}
	os.Exit(m.Run())
}

// runWithFault runs an operation under a fault: it is killed at the nth sync, or has room for n bytes in any file.
func runWithFault(fault, dir, operation string, n int) error {
	sync := disk.Volatile
	if fault == "kill" {
		sync = func(*os.File) error {
			n--
			if n < 0 {
				_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
				select {}
			}
			return nil
		}
	} else if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: uint64(n), Max: uint64(n)}); err != nil {
		return err
	}
	return change(dir, sync, func(j *Journal) error {
		if operation == "append" {
			return j.Append(record("e"))
		}
		return j.Compact(record("the-second-snapshot"), records("c d"))
	})
}

// child calls runWithFault in another process, and returns the error that it printed.
func child(fault, dir, operation string, n int) (complaint string, killed bool) {
	cmd := exec.Command(os.Args[0], dir, operation, strconv.Itoa(n))
	cmd.Env = []string{faultVariable + "=" + fault}
	out, err := cmd.Output()
	return string(out), err != nil
}

// finish does what the next cycle would, and checks that nothing is lost or doubled.
func finish(t *testing.T, dir string) {
	t.Helper()
	got, err := content(dir)
	must(t, err)
	if strings.HasSuffix(got, "| s1 c d") {
		compact(t, dir, "the-second-snapshot", "c d")
	}
	expect(t, dir, "a b c d | the-second-snapshot")
	if left := glob(t, dir, ".*.tmp"); len(left) > 0 {
		t.Fatalf("left behind: %v", left)
	}
}

func TestKillAtEachStepOfCompaction(t *testing.T) {
	for step := range 4 {
		dir := compacted(t)
		// The steps are the history, the new log, and its name.
		if complaint, killed := child("kill", dir, "compact", step); killed != (step < 3) || complaint != "" {
			t.Fatalf("step %d: killed %v: %s", step, killed, complaint)
		}
		finish(t, dir)
	}
}

func TestDiskFullAtEveryByte(t *testing.T) {
	for _, operation := range []string{"append", "compact"} {
		room, refusals := 0, 0
		if operation == "append" {
			room = len(read(t, Path(compacted(t))))
		}
		for ; ; room++ {
			dir := compacted(t)
			complaint, killed := child("full", dir, operation, room)
			if killed || complaint != "" && !strings.Contains(complaint, "free some space") {
				t.Fatalf("%s with %d bytes: killed %v: %s", operation, room, killed, complaint)
			}
			if complaint == "" {
				break
			}
			refusals++
			finish(t, dir)
		}
		if refusals < len(record("e")) {
			t.Errorf("%s was refused only %d times", operation, refusals)
		}
	}
}
