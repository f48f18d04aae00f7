package cmdtest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"

	"gh-monitor/cycle/forge/forgetest"
)

// binary is one build of gh-monitor.
type binary struct {
	race     bool   // it has the race detector
	variable string // holds its path if another process has built it; see Share

	once sync.Once
	dir  string // set only if this process built it
	path string
	err  error
}

var (
	plainBinary = &binary{variable: "GH_MONITOR_TEST_BINARY"}
	raceBinary  = &binary{variable: "GH_MONITOR_TEST_RACE_BINARY", race: true}

	// program is the one that this process runs.
	program = plainBinary
)

// Binary returns the path of the program. It builds it, once in a process, unless script/test already has.
// Its directory is named gh-monitor, so gh can install it.
func Binary(t forgetest.TB) string {
	t.Helper()
	return program.find(t)
}

// PlainBinary is Binary without the race detector, for work that the detector would slow past a deadline.
func PlainBinary(t forgetest.TB) string {
	t.Helper()
	return plainBinary.find(t)
}

// RemoveBinary removes what this process has built. It is for TestMain, after the tests.
func RemoveBinary() {
	for _, b := range []*binary{plainBinary, raceBinary} {
		if b.dir != "" {
			_ = os.RemoveAll(b.dir)
		}
	}
}

// DetectRaces gives the program the race detector whenever the tests themselves run with it. A race in the
// program then fails the test whose Shell ran it. It is for TestMain, before the tests.
func DetectRaces() {
	info, ok := debug.ReadBuildInfo()
	if ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		program = raceBinary
	}
}

// Share builds the program below dir for other processes, with and without the race detector. A build that is
// already there is kept if it is up to date. Share returns NAME=VALUE pairs for their environment, with which
// Binary builds nothing.
func Share(t forgetest.TB, dir string) (variables []string) {
	t.Helper()
	for name, b := range map[string]*binary{"plain": plainBinary, "race": raceBinary} {
		path, err := build(filepath.Join(dir, name), b.race)
		if err != nil {
			t.Fatalf("%v", err)
		}
		variables = append(variables, b.variable+"="+path)
	}
	return variables
}

// find returns the binary's path, building it first if no process has.
func (b *binary) find(t forgetest.TB) string {
	t.Helper()
	if shared := os.Getenv(b.variable); shared != "" {
		return shared
	}

	b.once.Do(func() {
		b.dir, b.err = os.MkdirTemp("", "gh-monitor-build-")
		if b.err == nil {
			b.path, b.err = build(b.dir, b.race)
		}
	})

	if b.err != nil {
		t.Fatalf("%v", b.err)
	}
	return b.path
}

// build compiles the program below dir and returns its path.
func build(dir string, race bool) (string, error) {
	path := filepath.Join(dir, "gh-monitor", "gh-monitor")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}

	// The flags are those of script/build and script/install, or of `go test -race`, to share their build cache.
	flag := "-race"
	environ := os.Environ()
	if !race {
		flag = "-trimpath"
		environ = append(environ, "CGO_ENABLED=0")
	}

	cmd := exec.Command("go", "build", flag, "-o", path, "gh-monitor")
	cmd.Env = environ
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building gh-monitor: %w\n%s", err, out)
	}
	return path, nil
}

// failOnRaces returns a GORACE variable, and fails the test at its end if a process that had it reported a race.
// Reports go to files, because a test may kill the program, or ignore its stderr and exit code.
func failOnRaces(t forgetest.TB) (variable string) {
	dir := t.TempDir()
	t.Cleanup(func() {
		files, err := os.ReadDir(dir)
		if err != nil {
			t.Fatalf("%v", err)
		}
		var reports []byte
		for _, file := range files {
			report, _ := os.ReadFile(filepath.Join(dir, file.Name()))
			reports = append(reports, report...)
		}
		if len(files) > 0 {
			t.Fatalf("the race detector reported on gh-monitor:\n%s", reports)
		}
	})
	// By default the detector holds every exit up for a second.
	return `GORACE=atexit_sleep_ms=0 log_path="` + filepath.Join(dir, "race") + `"`
}
