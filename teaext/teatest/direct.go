package teatest

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"gh-monitor/cycle/forge/forgetest"
)

// directVariable, if it is set, makes Worlds send their requests without tea.
const directVariable = "GH_MONITOR_TEST_DIRECT"

// Direct is a NAME=VALUE pair for the environment of tests. With it, an adapter reaches Gitea by its
// second route, direct HTTP, because starting tea costs more than Gitea spends on most requests.
// World.InsistOnTea exempts a test.
const Direct = directVariable + "=1"

// Quick reports whether Direct is set. That marks the quick run of a test, in which its setup may be cheaper too.
func Quick() bool { return os.Getenv(directVariable) != "" }

// ManyPulls is how many pull requests a test opens to show that their number does not matter. It is fewer in the
// quick run, because Gitea runs git over a hundred times for each.
func ManyPulls() int {
	if Quick() {
		return 4
	}
	return 20
}

// hideAPICommand is shell code that answers the adapter's probe as tea 0.11 does, which has no api command.
const hideAPICommand = `if [ "$*" = "api --help" ]; then
	echo "No help topic for 'api'" >&2
	exit 3
fi`

// applyDirect gives the server's new Worlds a tea that seems to have no api command, if Direct is set. For a
// test that runs tea itself, it still works as the real one.
func (s *Server) applyDirect() error {
	if !Quick() {
		return nil
	}
	dir, err := os.MkdirTemp("", "teatest-direct-")
	if err != nil {
		return err
	}
	s.directTea = filepath.Join(dir, "tea")
	return wrapProgram(s.directTea, hideAPICommand, s.tea)
}

// usePassword replaces a token that has every scope with its user's password, which gives the same access.
// Gitea hashes a token 10,000 times for each request, which is a third of its work, and the password only once.
// A World registers its tokens for this only if Direct is set.
func (p *proxy) usePassword(req *http.Request) {
	token, _ := strings.CutPrefix(req.Header.Get("Authorization"), "token ")
	if user, ok := p.users.Load(token); ok {
		req.SetBasicAuth(string(user.(forgetest.User)), password)
	}
}

// wrapProgram writes a script that runs some shell code, and then program with the script's arguments.
func wrapProgram(path, code, program string) error {
	quoted := "'" + strings.ReplaceAll(program, "'", `'\''`) + "'"
	return WriteProgram(path, []byte("#!/bin/sh\n"+code+"\nexec "+quoted+` "$@"`+"\n"))
}
