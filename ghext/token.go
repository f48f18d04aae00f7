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

// credential is a token, with the digest that identifies it in cache keys.
type credential struct {
	token  string
	digest string
}

// credential returns the token, and looks it up on first use. If that is the token given as rejected,
// it is looked up again, since the user may have logged in anew.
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
		return credential{token: a.token, digest: forge.Digest(auth.NormalizeHostname(a.host), a.token)}, nil
	}
	if ctx.Err() != nil {
		return credential{}, a.networkError(ctx.Err())
	}
	return credential{}, a.noTokenError()
}

// noTokenError returns the error for a host whose token cannot be found. If hosts.yml names a user, the
// token is in the keyring, which the sandboxes of most agents block.
func (a *adapter) noTokenError() error {
	hosts := readHosts()
	host := loginHost(hosts, a.host)
	user, _ := hosts.Get([]string{host, "user"})
	if user == "" {
		return forge.Errorf(forge.LoginNeeded, a.loginAdvice(), "not logged in to %s", host)
	}

	const cause = "the keyring that holds the token of %s for %s cannot be read from here"
	variable := tokenVariable(host)
	if _, err := exec.LookPath(ghProgram()); err != nil {
		return forge.Errorf(forge.LoginNeeded, "put gh on PATH, or a token in "+variable,
			cause+", because gh was not found", user, host)
	}

	next := "unlock it or let the sandbox reach it, " +
		"or start the agent with " + variable + " set to what " +
		"`gh auth token --hostname " + host + "` prints outside the sandbox, " +
		"or keep the token in a plain file with `gh auth login --hostname " + host + " --insecure-storage`"
	return forge.Errorf(forge.LoginNeeded, next, cause, user, host)
}

// loginAdvice returns the advice for a missing or rejected token.
func (a *adapter) loginAdvice() string {
	host := loginHost(readHosts(), a.host)
	return "run `gh auth login --hostname " + host + "`, or put a valid token in " + tokenVariable(host)
}

// tokenVariable returns the environment variable that gh takes a host's token from.
func tokenVariable(host string) string {
	if auth.IsEnterprise(host) {
		return "GH_ENTERPRISE_TOKEN"
	}
	return "GH_TOKEN"
}

// lookUpToken returns a host's token, or "". It keeps go-gh's order: environment, hosts.yml, keyring.
// The last two are read here because go-gh loads the file once per process and gives the keyring no
// deadline.
func lookUpToken(ctx context.Context, host string) string {
	const fileKey = "oauth_token"
	if token, source := auth.TokenFromEnvOrConfig(host); token != "" && source != fileKey {
		return strings.TrimSpace(token)
	}

	hosts := readHosts()
	login := loginHost(hosts, host)
	for _, name := range []string{auth.NormalizeHostname(host), login} {
		if token, _ := hosts.Get([]string{name, fileKey}); token != "" {
			return token
		}
	}
	return runGH(ctx, "auth", "token", "--secure-storage", "--hostname", login)
}

// readHosts reads gh's hosts.yml. One that is missing or damaged has no hosts.
func readHosts() *config.Config {
	text, _ := os.ReadFile(filepath.Join(config.ConfigDir(), "hosts.yml"))
	return config.ReadFromString(string(text))
}

// loginHost returns the name under which gh keeps a host's login. For work.github.com
// that is github.com, unless the user has logged in under that very name.
func loginHost(hosts *config.Config, host string) string {
	if _, err := hosts.Keys([]string{host}); err == nil {
		return host
	}
	return auth.NormalizeHostname(host)
}

func ghProgram() string { return cmp.Or(os.Getenv("GH_PATH"), "gh") }

// runGH returns what gh prints, or "" if it is missing or fails.
func runGH(ctx context.Context, args ...string) string {
	ctx, cancel := context.WithTimeout(ctx, forge.RequestTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, ghProgram(), args...)
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(out))
}
