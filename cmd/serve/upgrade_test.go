package serve

import (
	"os"
	"path/filepath"
	"testing"

	"gh-monitor/cmd/cmdtest"
	"gh-monitor/cycle/cycletest"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/ghext/ghtest"
)

// install puts a copy of the program at path. cp writes it, because a file that
// this process has open for writing cannot be run while a parallel test forks.
func install(t *testing.T, shell cmdtest.Shell, path string) {
	shell.Must(shell.Program("cp", cmdtest.Binary(t), path))
}

func TestServeCarriesOnAfterAnUpgrade(t *testing.T) {
	needShell(t)
	t.Parallel()
	shell := cmdtest.NewShell(t).Init(ghtest.New(t, forge.SystemClock{}), "worker", forgetest.Owner)
	program, events := filepath.Join(shell.Home, "gh-monitor"), filepath.Join(shell.Home, "events")
	shell.Run("config", "set", "wake_command", "cat >> "+events)
	install(t, shell, program)
	d := startDaemonAt(t, shell, program, "--listen", "0")
	d.await("Serving worker")

	equal(t, "removing the program", os.Remove(program), nil)
	install(t, shell, program)
	d.await(`(?s)carrying on with the new version.*Listening for webhooks.*Serving worker`)

	shell.Run("watch", "--in", "1s", "--wake")
	waitUntil(t, "the wake command has run", func() bool { return len(readRecordedEvents(t, events)) > 0 })
	equal(t, "events", cycletest.Brief(readRecordedEvents(t, events)), "time.fired")
}
