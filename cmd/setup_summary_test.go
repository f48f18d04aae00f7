package cmd

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestTheSuggestedNotifyCommandPassesTheSummaryAsOneOperand(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs scripts that can be run")
	}
	const summary = `--help "it's" $(echo x) * ; %PATH%`
	knownOption := map[string]string{"notify-send": "--app-name", "osascript": "-e"}

	for system, notifier := range map[string]string{"linux": "notify-send", "darwin": "osascript"} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, notifier), []byte("#!/bin/sh\nprintf '%s\\n' \"$@\"\n"), 0o700); err != nil {
			t.Fatal(err)
		}
		cmd := exec.Command("/bin/sh", "-c", notifyCommand(system))
		cmd.Env = []string{"PATH=" + dir, "GH_MONITOR_SUMMARY=" + summary}
		out, err := cmd.Output()

		options, operands, _ := strings.Cut(string(out), "\n--\n")
		for option := range strings.SplitSeq(options, "\n") {
			if strings.HasPrefix(option, "-") && option != knownOption[notifier] {
				t.Errorf("%s has no option %s", notifier, option)
			}
		}
		if err != nil || !strings.HasSuffix("\n"+operands, "\n"+summary+"\n") {
			t.Errorf("%s got these arguments (%v):\n%s", notifier, err, out)
		}
	}
}

func TestTheSuggestedNotifyCommandCanBePastedInSingleQuotes(t *testing.T) {
	// On Windows it must also pass through cmd unchanged.
	for system, special := range map[string]string{"linux": "'", "darwin": "'", "windows": `'"%&|<>^`} {
		if command := notifyCommand(system); strings.ContainsAny(command, special) {
			t.Errorf("%s: %s has one of %s", system, command, special)
		}
	}
}
