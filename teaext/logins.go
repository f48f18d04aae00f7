package teaext

import (
	"cmp"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"gh-monitor/cycle/forge"
)

// EnvLogin is the name of the login that GITEA_INSTANCE_URL and GITEA_TOKEN make.
const EnvLogin = "GITEA_INSTANCE_URL"

// Login is one of tea's logins. It holds no secret.
type Login struct {
	Name string // tea ignores its case
	Host string // as in forge.Repo
	URL  string // without a trailing slash; it may have a path
	User string // as tea saved it; may be empty
	// SSHHost is the host of ssh remotes, in lower case and without a port.
	SSHHost string
}

// savedLogin is an entry of tea's configuration.
type savedLogin struct {
	Name     string `yaml:"name"`
	URL      string `yaml:"url"`
	Token    string `yaml:"token"`
	SSHHost  string `yaml:"ssh_host"`
	Insecure bool   `yaml:"insecure"`
	User     string `yaml:"user"`
	Created  int64  `yaml:"created"`
	Default  bool   `yaml:"default,omitempty"`

	RefreshToken string `yaml:"refresh_token"` // set for an OAuth login

	SSHAgent       bool   `yaml:"ssh_agent"`
	SSHFingerprint string `yaml:"ssh_key_agent_pub"`
	SSHPrincipal   string `yaml:"ssh_certificate_principal"`

	file string // the configuration that it was read from
}

// signsWithSSHKey reports whether the login has an SSH key in place of a token.
func (s savedLogin) signsWithSSHKey() bool {
	return s.Token == "" && (s.SSHAgent || s.SSHFingerprint != "" || s.SSHPrincipal != "")
}

// hasOwnSSHHost reports whether the login's SSH host is not the web host that `tea logins add` saves.
func (s savedLogin) hasOwnSSHHost() bool {
	login, _ := s.toLogin()
	web := url.URL{Host: login.Host}
	return login.SSHHost != web.Hostname()
}

// Logins lists tea's saved logins, then the environment's, without running tea.
// An entry whose URL is not that of a web server is left out.
func Logins(opts Options) ([]Login, error) {
	saved, err := savedLogins(opts)
	if err != nil {
		return nil, err
	}
	var logins []Login
	for _, s := range saved {
		if login, ok := s.toLogin(); ok {
			logins = append(logins, login)
		}
	}
	return logins, nil
}

// DefaultLogin returns the login that `tea logins default` has chosen, if there is one.
func DefaultLogin(opts Options) (Login, bool) {
	saved, _ := savedLogins(opts)
	for _, s := range saved {
		if s.Default {
			return s.toLogin()
		}
	}
	return Login{}, false
}

// toLogin returns the login without its secrets. It reports false if the URL is not that of a web server.
func (s savedLogin) toLogin() (Login, bool) {
	u, err := url.Parse(strings.TrimRight(s.URL, "/"))
	if err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return Login{}, false
	}

	u.User = nil
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	ssh := url.URL{Host: cmp.Or(s.SSHHost, u.Host)}
	return Login{
		Name:    s.Name,
		Host:    strings.TrimSuffix(strings.ToLower(u.Host), defaultPort),
		URL:     u.String(),
		User:    s.User,
		SSHHost: strings.ToLower(ssh.Hostname()),
	}, true
}

// credential returns the client's login with its token. It reads tea's configuration for each request,
// since tea rewrites a token when it refreshes it.
func (c *client) credential() (savedLogin, error) {
	saved, err := savedLogins(c.opts)
	if err != nil {
		return savedLogin{}, err
	}

	for _, s := range saved {
		login, ok := s.toLogin()
		if !ok || !strings.EqualFold(login.Name, c.login.Name) || login.URL != c.login.URL {
			continue
		}
		if s.signsWithSSHKey() {
			// `tea api` would send its requests unsigned, and a private repository would seem to be gone.
			return savedLogin{}, forge.Errorf(forge.LoginNeeded, c.adviseNewToken(s),
				"login %q has an SSH key and no token, and `tea api` cannot sign with a key", s.Name)
		}
		return s, nil
	}
	return savedLogin{}, forge.Errorf(forge.LoginNeeded, c.adviseMissingLogin(),
		"tea has no login %q for %s", c.login.Name, c.login.URL)
}

// savedLogins returns the logins in tea's configuration, followed by the environment's.
func savedLogins(opts Options) ([]savedLogin, error) {
	logins, err := readConfig(configPaths(runtime.GOOS, opts.getenv))
	if err != nil {
		return nil, err
	}
	// tea would take GH_TOKEN too, but that is GitHub's and must not reach another host.
	address, token := opts.getenv(EnvLogin), opts.getenv("GITEA_TOKEN")
	if address != "" && token != "" {
		insecure, _ := strconv.ParseBool(opts.getenv("GITEA_INSTANCE_INSECURE"))
		logins = append(logins, savedLogin{Name: EnvLogin, URL: address, Token: token, Insecure: insecure})
	}
	return logins, nil
}

var lineNumber = regexp.MustCompile(`\bline \d+`)

// readConfig returns the logins in the first of the files that exists.
func readConfig(paths []string) ([]savedLogin, error) {
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, forge.Errorf(forge.LoginNeeded, "make it readable", "cannot read tea's configuration: %w", err)
		}
		var config struct {
			Logins []savedLogin `yaml:"logins"`
		}
		if err := yaml.Unmarshal(data, &config); err != nil {
			// The parser's message may quote a token, so only its line number is given.
			where := cmp.Or(lineNumber.FindString(err.Error()), "it")
			return nil, forge.Errorf(forge.LoginNeeded, "correct "+where, "%s is not a valid tea configuration", path)
		}
		for i := range config.Logins {
			config.Logins[i].file = path
		}
		return config.Logins, nil
	}
	return nil, nil
}

// configPaths returns the places where tea looks for its configuration, in tea's order.
func configPaths(goos string, getenv func(string) string) []string {
	home := getenv("HOME")
	base := filepath.Join(home, ".config")
	switch goos {
	case "darwin":
		base = filepath.Join(home, "Library", "Application Support")
	case "windows":
		home = getenv("USERPROFILE")
		base = cmp.Or(getenv("LOCALAPPDATA"), filepath.Join(home, "AppData", "Local"))
	}
	if dir := getenv("XDG_CONFIG_HOME"); filepath.IsAbs(dir) {
		base = dir
	}

	var paths []string
	for _, path := range []string{filepath.Join(base, "tea", "config.yml"), filepath.Join(home, ".tea", "tea.yml")} {
		// Without a home the path is relative, and a checkout could supply it.
		if filepath.IsAbs(path) {
			paths = append(paths, path)
		}
	}
	return paths
}
