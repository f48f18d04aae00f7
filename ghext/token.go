package ghext

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/cli/go-gh/v2/pkg/auth"
	"github.com/cli/go-gh/v2/pkg/config"

	"gh-monitor/cycle/forge"
)

// credential is a token, with the name under which notes about it are kept.
type credential struct {
	token  string
	digest string
}

// credential finds the token. One that the forge has rejected is looked up
// again, since the user may have logged in anew.
func (a *adapter) credential(ctx context.Context, rejected string) (credential, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.token == "" || a.token == rejected {
		a.token = a.opts.Token
	}
	if a.token == "" {
		a.token = lookUpToken(ctx, a.host)
	}
	if a.token != "" {
		return credential{a.token, forge.Digest(a.host, a.token)}, nil
	}
	if ctx.Err() != nil {
		return credential{}, a.unreachable(ctx.Err())
	}
	return credential{}, forge.Errorf(forge.LoginNeeded, a.loginStep(), "not logged in to %s", a.host)
}

func (a *adapter) loginStep() string {
	variable := "GH_TOKEN"
	if auth.IsEnterprise(a.host) {
		variable = "GH_ENTERPRISE_TOKEN"
	}
	return "run `gh auth login --hostname " + a.host + "`, or put a valid token in " + variable
}

// lookUpToken keeps go-gh's order: environment, hosts.yml, keyring. The last two
// are read here because go-gh loads the file once per process and gives the
// keyring no deadline.
func lookUpToken(ctx context.Context, host string) string {
	const fileKey = "oauth_token"
	if token, source := auth.TokenFromEnvOrConfig(host); token != "" && source != fileKey {
		return strings.TrimSpace(token)
	}
	if hosts, err := os.ReadFile(filepath.Join(config.ConfigDir(), "hosts.yml")); err == nil {
		if token, _ := config.ReadFromString(string(hosts)).Get([]string{auth.NormalizeHostname(host), fileKey}); token != "" {
			return token
		}
	}
	return runGH(ctx, "auth", "token", "--secure-storage", "--hostname", host)
}

// runGH returns what gh prints, or nothing if it is missing or fails.
func runGH(ctx context.Context, args ...string) string {
	ctx, cancel := context.WithTimeout(ctx, forge.RequestTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, cmp.Or(os.Getenv("GH_PATH"), "gh"), args...)
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(out))
}
