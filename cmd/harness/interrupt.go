package harness

import (
	"bytes"
	"cmp"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/tidwall/gjson"

	"gh-monitor/cycle/disk"
)

// No hook runs when the user interrupts a turn, nor in Codex when a turn fails. The harnesses'
// own files show it. Their formats are not documented, so whatever is not understood counts as a turn that goes on.

// transcriptTail is how much of the end of Codex's transcript is read.
const transcriptTail = 64 << 10

// claudeStatus is the file that Claude Code keeps for each of its processes.
type claudeStatus struct {
	Session string `json:"sessionId"`
	Status  string `json:"status"`
	// Changed is when the status last changed, in Unix milliseconds.
	Changed int64 `json:"statusUpdatedAt"`
}

// betweenTurns reports whether no turn runs. The status is "shell" while only a background command does.
func (c claudeStatus) betweenTurns() bool { return c.Status == "idle" || c.Status == "shell" }

// FindTurnFile returns the value for a session's TurnFile, or "" if its harness keeps no such file.
// transcript is the path that its hook was given.
func (s Session) FindTurnFile(transcript string) string {
	if s.Harness == Codex {
		return transcript
	}
	if s.Harness != Claude {
		return ""
	}

	home, _ := os.UserHomeDir()
	configDir := cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude"))
	path := filepath.Join(configDir, "sessions", strconv.Itoa(s.Process.PID)+".json")
	if disk.LoadJSON[claudeStatus](path).Status == "" {
		return ""
	}
	return path
}

// turnEnd is the end of a turn, as a harness's own file shows it. The zero value is a turn that goes on.
type turnEnd struct {
	at time.Time
	// aborted is set if Codex says that the user interrupted the turn.
	aborted bool
}

// turnEnded reports whether the harness's own file says that the latest turn is over.
func (s Session) turnEnded() bool { return !s.turnEnd().at.IsZero() }

// turnEnd returns how the latest turn that a hook has reported ended, according to the session's TurnFile.
func (s Session) turnEnd() turnEnd {
	if s.TurnFile == "" || s.TurnBegan.IsZero() {
		return turnEnd{}
	}

	var end turnEnd
	if s.Harness == Codex {
		end = codexTurnEnd(readTail(s.TurnFile))
	} else if status := disk.LoadJSON[claudeStatus](s.TurnFile); status.Session == s.ID && status.betweenTurns() {
		end.at = time.UnixMilli(status.Changed)
	}

	if !end.at.After(s.TurnBegan) {
		return turnEnd{}
	}
	return end
}

// codexTurnEnd returns the end of the last turn in a transcript. Codex logs a failed turn as complete.
func codexTurnEnd(transcript []byte) turnEnd {
	for _, line := range slices.Backward(bytes.Split(transcript, []byte("\n"))) {
		if !bytes.HasPrefix(line, []byte("{")) || gjson.GetBytes(line, "type").Str != "event_msg" {
			continue
		}
		switch kind := gjson.GetBytes(line, "payload.type").Str; kind {
		case "task_started":
			return turnEnd{}
		case "task_complete", "turn_aborted":
			return turnEnd{at: gjson.GetBytes(line, "timestamp").Time(), aborted: kind == "turn_aborted"}
		}
	}
	return turnEnd{}
}

// readTail returns the last transcriptTail bytes of a file, or nil if it cannot be read.
func readTail(path string) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()

	_, _ = file.Seek(-transcriptTail, io.SeekEnd) // a shorter file is read whole
	tail, _ := io.ReadAll(file)
	return tail
}
