package trial

import (
	"bytes"
	"flag"
	"os"
	"os/exec"
	"testing"

	"gh-monitor/cmd/cmdtest"
	"gh-monitor/teaext/teatest"
)

var (
	full  = flag.Bool("full", false, "race 50 times and kill 500 cycles")
	gitea teatest.Shared
)

func TestMain(m *testing.M) {
	code := m.Run()
	gitea.Stop()
	cmdtest.RemoveBinary()
	os.Exit(code)
}

// rounds returns all under -full, and otherwise few.
func rounds(few, all int) int {
	if *full {
		return all
	}
	return few
}

// process is a running gh-monitor.
type process struct {
	*exec.Cmd
	stdout, stderr bytes.Buffer
}

func start(t *testing.T, sh cmdtest.Shell, args ...string) *process {
	t.Helper()
	p := &process{Cmd: sh.Command(args...)}
	p.Stdout, p.Stderr = &p.stdout, &p.stderr
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	return p
}

// wait returns the exit code once the process has ended.
func (p *process) wait() int {
	_ = p.Wait() // the code says how it went
	return p.ProcessState.ExitCode()
}
