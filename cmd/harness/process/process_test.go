package process

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gh-monitor/cycle/forge/forgetest"
)

const childVariable = "PROCESS_TEST_CHILD"

// TestMain, as a child, names its caller and stays until its input ends.
func TestMain(m *testing.M) {
	if os.Getenv(childVariable) == "" {
		m.Run()
		return
	}
	fmt.Println(Caller().PID)
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func child(t *testing.T, name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Env = append(forgetest.CleanEnviron(t.TempDir()), childVariable+"=1")
	return cmd
}

func TestAProcessIsDeadOnceItEnds(t *testing.T) {
	cmd := child(t, os.Args[0])
	in, _ := cmd.StdinPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	p, ok := Find(cmd.Process.Pid)
	if !ok || p.Dead() {
		t.Fatalf("a running process: found %v, dead %v", ok, p.Dead())
	}
	if samePID := (Process{PID: p.PID, Started: "earlier"}); !samePID.Dead() {
		t.Error("an earlier process with the same id passes for alive")
	}
	_ = in.Close()
	for !p.Dead() { // before Wait, while it is a zombie
		runtime.Gosched()
	}
	if err := cmd.Wait(); err != nil || !p.Dead() {
		t.Errorf("after its end: %v, dead %v", err, p.Dead())
	}
	if (Process{}).Dead() {
		t.Error("a process that was never found passes for dead")
	}
}

func TestCallerLooksPastShells(t *testing.T) {
	sh := forgetest.Program(t, "sh")
	out, err := child(t, sh, "-c", `sh -c '"$0" || exit 1' "$0" || exit 1`, os.Args[0]).Output()
	if got := strings.TrimSpace(string(out)); err != nil || got != fmt.Sprint(os.Getpid()) {
		t.Errorf("the caller is %s (%v), want %d", got, err, os.Getpid())
	}
}

func TestArguments(t *testing.T) {
	cmd := child(t, os.Args[0], "-p", "two words")
	if _, err := cmd.StdinPipe(); err != nil {
		t.Fatal(err)
	}
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	_, _ = out.Read(make([]byte, 1)) // it has begun to run

	p, _ := Find(cmd.Process.Pid)
	if got := p.Arguments(); !slices.Equal(got, cmd.Args) {
		t.Errorf("got %q, want %q", got, cmd.Args)
	}
	if got := (Process{}).Arguments(); len(got) != 0 {
		t.Errorf("a process that was never found has the arguments %q", got)
	}
}
