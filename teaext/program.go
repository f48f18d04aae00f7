package teaext

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"gh-monitor/cycle/forge"
)

// apiSupport says which requests an installed tea can send through `tea api`.
type apiSupport string

const (
	noAPICommand   apiSupport = "none"   // up to 0.11
	flatFieldsOnly apiSupport = "fields" // 0.12: strings, numbers and booleans
	rawJSON        apiSupport = "data"   // later: any JSON, byte for byte
)

const (
	adviceInstallTea = "install tea 0.12 or later (https://gitea.com/gitea/tea) and put it on PATH"
	maxStderr        = 1 << 20
)

var errTooLarge = errors.New("the reply is larger than " + strconv.Itoa(forge.MaxResponse>>20) + " MB")

// teaProgram is an installed tea.
type teaProgram struct {
	path    string
	support apiSupport
}

// findTea finds the tea program and what it supports. It asks each binary for its help once, and caches
// the answer. The version is no guide, since packaged builds print "development".
func (c *client) findTea(ctx context.Context) (teaProgram, error) {
	path, err := exec.LookPath(cmp.Or(c.opts.Tea, "tea"))
	if err == nil {
		path, err = filepath.Abs(path)
	}

	var file os.FileInfo
	if err == nil {
		file, err = os.Stat(path)
	}
	if err != nil {
		return teaProgram{}, forge.Errorf(forge.Refused, adviceInstallTea,
			"%s is reached through tea, which was not found: %w", c.login.Host, err)
	}

	size := strconv.FormatInt(file.Size(), 10)
	modified := strconv.FormatInt(file.ModTime().UnixNano(), 10)
	key := "tea-" + forge.Digest(path, size, modified)

	c.probeMu.Lock()
	defer c.probeMu.Unlock()
	cached := forge.LoadMemo[apiSupport](c.env.Memo, key)
	if cached == noAPICommand || cached == flatFieldsOnly || cached == rawJSON {
		return teaProgram{path: path, support: cached}, nil
	}

	ctx, cancel := context.WithTimeout(ctx, c.opts.Timeout)
	defer cancel()
	out, err := c.runTea(ctx, path, []string{"api", "--help"}, nil)
	if err != nil {
		err = markTimeout(ctx, err)
		return teaProgram{}, forge.Errorf(forge.Unavailable, "check that `tea --version` runs",
			"cannot run %s: %w", path, err)
	}

	support, ok := parseHelp(out)
	if !ok {
		return teaProgram{}, forge.Errorf(forge.Refused, adviceInstallTea,
			"%s does not answer `api --help` as Gitea's tea does", path)
	}
	forge.StoreMemo(c.env.Memo, key, support)
	return teaProgram{path: path, support: support}, nil
}

// teaOutput is the output and exit status of a run of tea.
type teaOutput struct {
	stdout, stderr []byte
	exit           int
}

// runTea runs tea and returns its output, whatever its exit status. It fails only if tea could not
// start or was stopped.
func (c *client) runTea(ctx context.Context, path string, args []string, stdin []byte) (teaOutput, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stdout := &boundedBuffer{limit: forge.MaxResponse, stop: stop}
	stderr := &boundedBuffer{limit: maxStderr, stop: stop}

	cmd := exec.CommandContext(ctx, path, args...)
	// tea opens the checkout around it even when given --repo, and fails on some valid ones.
	cmd.Dir = filepath.VolumeName(os.TempDir()) + string(filepath.Separator)
	cmd.Env = c.teaEnviron()
	cmd.Stdin = bytes.NewReader(stdin)
	cmd.Stdout = stdout
	cmd.Stderr = stderr
	cmd.WaitDelay = time.Second
	detach(cmd)

	err := cmd.Run()
	var exit *exec.ExitError
	switch {
	case err != nil && ctx.Err() != nil:
		return teaOutput{}, context.Cause(ctx)
	case err != nil && !errors.As(err, &exit):
		return teaOutput{}, err
	}
	return teaOutput{stdout: stdout.data, stderr: stderr.data, exit: cmd.ProcessState.ExitCode()}, nil
}

// teaEnviron returns the environment for tea, without any token but the chosen login's.
func (c *client) teaEnviron() []string {
	return slices.DeleteFunc(slices.Clone(c.opts.environ()), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		switch strings.ToUpper(name) {
		case "GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN":
			return true
		case EnvLogin, "GITEA_TOKEN":
			return c.login.Name != EnvLogin
		}
		return false
	})
}

// boundedBuffer collects a program's output, and stops the program if it writes more than limit bytes.
type boundedBuffer struct {
	data  []byte
	limit int
	stop  context.CancelCauseFunc
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if len(b.data)+len(p) > b.limit {
		b.stop(errTooLarge)
		return 0, errTooLarge
	}
	b.data = append(b.data, p...)
	return len(p), nil
}
