package serve

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/disk"
)

func writeStateFile(t *testing.T, path, text string) {
	t.Helper()
	if err := disk.Replace(path, []byte(text), disk.FileMode, disk.Volatile); err != nil {
		t.Fatal(err)
	}
}

func TestTheHistoryOfAnEarlierReleaseIsRead(t *testing.T) {
	e := &cycle.Engine{Machine: &cycle.Machine{StateDir: t.TempDir(), Sync: disk.Volatile}}
	writeStateFile(t, historyPath(e),
		`{"wakes":["2026-12-01T12:00:00Z"],"wake":{"failures":2,"last":"2026-12-01T12:00:00Z"},"timers":["t1"]}`)

	equal(t, "saving it again", loadHistory(e).save(e), nil)
	l := loadHistory(e)
	equal(t, "last wake", l.lastWake(), noon)
	equal(t, "failures", l.Wake.Failures, 2)
	equal(t, "timers", len(l.Timers), 1)
}

func TestTheHistoryCountsTheWakesOfTheLastHour(t *testing.T) {
	l := history{Wakes: []time.Time{
		noon.Add(3 * time.Hour), // from before the clock was set back
		noon.Add(-2 * time.Hour),
		noon.Add(-10 * time.Minute),
		noon.Add(-40 * time.Minute),
	}}
	equal(t, "wakes that count", len(l.recentWakes(noon)), 2)
	equal(t, "room under a limit of 3", l.nextWakeAllowed(noon, 3), time.Time{})
	equal(t, "room under a limit of 2", l.nextWakeAllowed(noon, 2), noon.Add(20*time.Minute))
	equal(t, "room under a limit of 1", l.nextWakeAllowed(noon, 1), noon.Add(50*time.Minute))
}

func TestReadingAWebhookRecord(t *testing.T) {
	path := filepath.Join(t.TempDir(), "hook.json")
	_, err := readRecord(path)
	equal(t, "the error for a missing file", err, nil)

	writeStateFile(t, path, `{"id":"7","url":"https://hooks.example.com/","secret":"s"}`)
	r, err := readRecord(path)
	equal(t, "error", err, nil)
	equal(t, "record", r, webhookRecord{ID: "7", URL: "https://hooks.example.com/", Secret: "s"})

	for _, damaged := range []string{"", `{"secret":"s`, `{"id":"7"}`} {
		writeStateFile(t, path, damaged)
		_, err = readRecord(path)
		expectContains(t, fmt.Sprint(err), path+" is damaged")
	}

	equal(t, "removing the file", os.Remove(path), nil)
	equal(t, "putting a directory there", os.Mkdir(path, disk.DirMode), nil)
	_, err = readRecord(path)
	expectContains(t, fmt.Sprint(err), "make the file readable")
}
