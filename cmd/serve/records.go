package serve

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"gh-monitor/cycle"
	"gh-monitor/cycle/disk"
	"gh-monitor/cycle/forge"
)

// webhookRecord is what this machine stores about its webhook on a repository.
type webhookRecord struct {
	Repo forge.Repo `json:"repo"`
	// ID is empty until the forge has confirmed the hook.
	ID     string `json:"id,omitempty"`
	URL    string `json:"url"`
	Secret string `json:"secret"`
}

// matches reports whether a hook on the forge is the recorded one. Until the id is known, the URL decides.
func (r webhookRecord) matches(hook forge.Hook) bool {
	if r.Secret == "" {
		return false
	}
	return hook.ID == r.ID || (r.ID == "" && hook.URL == r.URL)
}

func recordDir(m *cycle.Machine) string { return filepath.Join(m.StateDir, ".webhooks") }

// readRecord reads a webhook's record. A missing file gives the zero record.
func readRecord(path string) (webhookRecord, error) {
	r, err := disk.ReadJSON[webhookRecord](path)
	var unreadable *fs.PathError
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return webhookRecord{}, nil
	case errors.As(err, &unreadable):
		return webhookRecord{}, fmt.Errorf("%w; make the file readable", err)
	case err != nil || r.Secret == "":
		const next = "delete it, and the hook in the repository's settings, then add the hook again"
		return webhookRecord{}, fmt.Errorf("%s is damaged; %s", path, next)
	}
	return r, nil
}

// allRecords returns this machine's webhooks. It skips unreadable records, which `webhook list` reports.
func allRecords(m *cycle.Machine) (all []webhookRecord) {
	files, _ := os.ReadDir(recordDir(m))
	for _, file := range files {
		if !strings.HasSuffix(file.Name(), ".json") {
			continue
		}
		if r, _ := readRecord(filepath.Join(recordDir(m), file.Name())); r.Secret != "" {
			all = append(all, r)
		}
	}
	return all
}

// HasWebhooks reports whether this machine has added a hook anywhere.
func HasWebhooks(m *cycle.Machine) bool { return len(allRecords(m)) > 0 }

func (w Webhooks) recordPath() string {
	return filepath.Join(recordDir(w.Machine), forge.Digest(filepath.ToSlash(w.Repository.Dir))+".json")
}

func (w Webhooks) saveRecord(r webhookRecord) error {
	return disk.SaveJSON(w.recordPath(), r, w.Machine.Sync)
}

func (w Webhooks) deleteRecord() error {
	if err := os.Remove(w.recordPath()); !errors.Is(err, fs.ErrNotExist) {
		return disk.WriteError(w.recordPath(), err)
	}
	return nil
}
