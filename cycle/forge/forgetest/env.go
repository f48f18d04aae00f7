package forgetest

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// TB is the part of testing.TB that a World needs. It lets the demo and the benchmark, which are not tests,
// use a World too.
type TB interface {
	Helper()
	Cleanup(func())
	TempDir() string
	Fatalf(format string, args ...any)
	Skipf(format string, args ...any)
}

// CleanEnviron returns environment variables that keep a program's files below home. They inherit only PATH,
// so no token, proxy or harness setting leaks in.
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

// Reference returns the path in an environment variable, or skips the test. It is for third-party data that
// no script can fetch.
func Reference(t TB, variable string) string {
	t.Helper()
	path := os.Getenv(variable)
	if path == "" {
		t.Skipf("runs only when %s names its reference data", variable)
	}
	return path
}
