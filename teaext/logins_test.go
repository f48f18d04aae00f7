package teaext_test

import (
	"path/filepath"
	"strings"
	"testing"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/teaext"
)

func TestLogins(t *testing.T) {
	home := t.TempDir()
	config := filepath.Join(home, "config", "tea", "config.yml")
	opts := teaext.Options{Environ: append(forgetest.CleanEnviron(home), "GITEA_INSTANCE_URL=https://env.example.invalid", "GH_TOKEN=github")}
	assertEqual(t, "without a file, and with GitHub's token only", must(teaext.Logins(opts))(t), nil)

	writeFile(t, config, `logins:
  - {name: work, url: "https://Git.Example.invalid:443/code/", ssh_host: "SSH.example.invalid:2222", user: me, token: secret}
  - {name: odd, url: "example.invalid"}
  - {name: lab, url: "http://lab.example.invalid:3000"}
`)
	opts.Environ = append(opts.Environ, "GITEA_TOKEN=secret")
	assertEqual(t, "logins", must(teaext.Logins(opts))(t), []teaext.Login{
		{Name: "work", Host: "git.example.invalid", URL: "https://Git.Example.invalid:443/code", User: "me", SSHHost: "ssh.example.invalid"},
		{Name: "lab", Host: "lab.example.invalid:3000", URL: "http://lab.example.invalid:3000", SSHHost: "lab.example.invalid"},
		{Name: teaext.EnvLogin, Host: "env.example.invalid", URL: "https://env.example.invalid", SSHHost: "env.example.invalid"},
	})

	writeFile(t, config, "logins: secret")
	_, err := teaext.Logins(opts)
	assertError(t, err, forge.LoginNeeded, config)
	if strings.Contains(err.Error(), "secret") {
		t.Errorf("%v quotes the file", err)
	}
}
