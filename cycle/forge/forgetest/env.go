package forgetest

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"gh-monitor/cycle/forge"
)

// TB is the part of testing.TB that a World needs, so that the demo and the
// benchmark can stage one too.
type TB interface {
	Helper()
	Cleanup(func())
	TempDir() string
	Fatalf(format string, args ...any)
	Skipf(format string, args ...any)
}

// Clock moves only when told to. Sleeping moves it at once.
type Clock struct {
	mu  sync.Mutex
	now time.Time
}

// NewClock starts a clock at now.
func NewClock(now time.Time) *Clock { return &Clock{now: now.UTC()} }

// Now is the clock's time.
func (c *Clock) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.now
}

// Advance moves the clock by d.
func (c *Clock) Advance(d time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.now = c.now.Add(d)
}

// Sleep moves the clock by d.
func (c *Clock) Sleep(ctx context.Context, d time.Duration) error {
	c.Advance(max(d, 0))
	return ctx.Err()
}

// Memo is a forge.Memo in memory. The zero value is ready.
type Memo struct {
	mu    sync.Mutex
	notes map[string][]byte
}

// Get returns a note.
func (m *Memo) Get(key string) []byte {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.notes[key]
}

// Update replaces a note.
func (m *Memo) Update(key string, change func([]byte) []byte) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.notes == nil {
		m.notes = map[string][]byte{}
	}
	m.notes[key] = change(m.notes[key])
	return nil
}

// NewEnv is an adapter's environment on a machine that has never run it.
func NewEnv(clock forge.Clock) forge.Env { return forge.Env{Clock: clock, Memo: &Memo{}} }

// CleanEnviron is an environment rooted in home that inherits nothing but PATH:
// no token, proxy or harness variable.
func CleanEnviron(home string) []string {
	env := []string{
		"PATH=" + os.Getenv("PATH"),
		"HOME=" + home,
		"USERPROFILE=" + home,
		"XDG_CONFIG_HOME=" + filepath.Join(home, "config"),
		"XDG_STATE_HOME=" + filepath.Join(home, "state"),
		"XDG_CACHE_HOME=" + filepath.Join(home, "cache"),
		"XDG_DATA_HOME=" + filepath.Join(home, "data"),
		"GH_CONFIG_DIR=" + filepath.Join(home, "config", "gh"),
		"GH_NO_UPDATE_NOTIFIER=1",
		"GH_NO_EXTENSION_UPDATE_NOTIFIER=1",
		"GH_TELEMETRY=false",
		"GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.invalid",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.invalid",
	}
	if runtime.GOOS == "windows" {
		env = append(env, "SYSTEMROOT="+os.Getenv("SYSTEMROOT"))
	}
	return env
}

// Program returns the path of a program on PATH, or skips the test.
func Program(t TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		t.Skipf("needs %s on PATH; script/test installs it", name)
	}
	return path
}

// File returns the path that script/test puts in an environment variable, or
// skips the test.
func File(t TB, variable string) string {
	t.Helper()
	path := os.Getenv(variable)
	if path == "" {
		t.Skipf("needs %s; script/test sets it", variable)
	}
	return path
}

// Reference is File for other people's data that no script can fetch.
func Reference(t TB, variable string) string {
	t.Helper()
	path := os.Getenv(variable)
	if path == "" {
		t.Skipf("runs only when %s names its reference data", variable)
	}
	return path
}
