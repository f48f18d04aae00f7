package teatest

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
)

// appINI is the template of Gitea's configuration. It trades safety for speed, since the data lasts for only
// one run of the tests.
const appINI = `RUN_USER = %s
RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %s
ROOT_URL = %s/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
INTERNAL_TOKEN = %s
PASSWORD_HASH_ALGO = pbkdf2$1$16
[oauth2]
; The default needs an RSA key, which takes seconds to make.
JWT_SIGNING_ALGORITHM = HS256
[service]
DISABLE_REGISTRATION = true
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
MAX_WORKERS = 4
BATCH_LENGTH = 1
; A channel notes an item as queued only after a worker may have taken it. The note then
; stays for good, and that pull request's conflict check never ends.
[queue.pr_patch_checker]
TYPE = level
[git.config]
%s
core.fsync = none
init.templateDir =
maintenance.auto = false
receive.autogc = false
fetch.writeCommitGraph = false
[cron.update_checker]
ENABLED = false
[webhook]
ALLOWED_HOST_LIST = loopback
[log]
LEVEL = Warn
`

// postReceive is the only Git hook of every repository. Gitea's own three each start the gitea binary, which
// costs more than the push. Two of them only enforce branch protection, and the third has nothing to report
// for a push that Gitea makes internally. This one sends the third's report with curl, and starts the binary
// only if that fails. Its parameters are the internal token and Gitea's address.
const postReceive = `#!/bin/sh
[ "$GITEA_INTERNAL_PUSH" = true ] && exit
while read -r old new ref; do
	curl -q --silent --fail --output /dev/null --data-binary @- \
		--header 'Content-Type: application/json' --header 'X-Gitea-Internal-Auth: Bearer %s' \
		"http://%s/api/internal/hook/post-receive/$GITEA_REPO_USER_NAME/$GITEA_REPO_NAME" <<-END ||
		{
			"OldCommitIDs": ["$old"], "NewCommitIDs": ["$new"], "RefFullNames": ["$ref"],
			"UserID": $GITEA_PUSHER_ID, "UserName": "$GITEA_PUSHER_NAME",
			"PullRequestID": ${GITEA_PR_ID:-0}, "PushTrigger": "$GITEA_PUSH_TRIGGER"
		}
	END
		echo "$old $new $ref" | hooks/post-receive.d/gitea
done
`

// runUser returns the account that Gitea runs as. That is the current user, or "nobody" under root, because
// Gitea refuses to run as root.
var runUser = sync.OnceValue(func() *user.User {
	if nobody, err := user.Lookup("nobody"); err == nil && os.Geteuid() == 0 {
		return nobody
	}
	if me, err := user.Current(); err == nil {
		return me
	}
	return &user.User{Username: "gitea"}
})

func numericIDs(u *user.User) (uid, gid int) {
	uid, _ = strconv.Atoi(u.Uid)
	gid, _ = strconv.Atoi(u.Gid)
	return uid, gid
}

// install makes the server's directory and writes its configuration. It makes sure that runUser can reach both the
// directory and the binary.
func (s *Server) install(gitea string) (err error) {
	isRoot := os.Geteuid() == 0
	parent := os.TempDir()
	if isRoot && !worldExecutable(parent) {
		parent = "/tmp"
	}
	s.dir, err = os.MkdirTemp(parent, "teatest-")
	if err != nil {
		return err
	}
	s.gitea, err = filepath.EvalSymlinks(gitea)
	if err != nil {
		return err
	}

	if err := s.writeConfig(); err != nil {
		return err
	}
	if isRoot {
		return s.handToRunUser()
	}
	return nil
}

func (s *Server) configPath() string { return filepath.Join(s.dir, "app.ini") }

// writeConfig writes app.ini and the post-receive hook.
func (s *Server) writeConfig() error {
	internalToken := rand.Text()
	hook := fmt.Appendf(nil, postReceive, internalToken, s.backend)
	if err := WriteProgram(filepath.Join(s.dir, "post-receive"), hook); err != nil {
		return err
	}

	hookSetting := "core.hooksPath = " + s.dir
	if onForgejo() {
		hookSetting = "" // it keeps its own hooks, since postReceive speaks Gitea's internal API
	}
	_, port, _ := net.SplitHostPort(s.backend)
	text := fmt.Appendf(nil, appINI, runUser().Username, port, s.URL, internalToken, hookSetting)
	return os.WriteFile(s.configPath(), text, 0o600)
}

// handToRunUser makes runUser the owner of the server's directory and configuration. If that user cannot run the
// binary where it is, the server uses a copy.
func (s *Server) handToRunUser() error {
	if !worldExecutable(s.gitea) {
		copied, err := copyProgram(s.gitea, s.dir)
		if err != nil {
			return err
		}
		s.gitea = copied
	}

	uid, gid := numericIDs(runUser())
	if err := os.Chown(s.configPath(), uid, gid); err != nil {
		return err
	}
	return os.Chown(s.dir, uid, gid)
}

// worldExecutable reports whether every user may run or enter path, and enter each directory above it.
func worldExecutable(path string) bool {
	info, err := os.Stat(path)
	if err != nil || info.Mode()&0o001 == 0 {
		return false
	}
	return path == filepath.Dir(path) || worldExecutable(filepath.Dir(path))
}

func copyProgram(path, dir string) (string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	to := filepath.Join(dir, "gitea")
	return to, WriteProgram(to, data)
}

// WriteProgram saves an executable. It holds off forks meanwhile: a parallel test's
// child would inherit the open file, and running it would fail as "text file busy".
func WriteProgram(path string, content []byte) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err := os.WriteFile(path, content, 0o700); err != nil {
		return err
	}
	return os.Chmod(path, 0o755)
}
