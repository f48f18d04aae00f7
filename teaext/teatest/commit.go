package teatest

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"gh-monitor/cycle/forge/forgetest"
)

// importStream is a commit that adds one file, for `git fast-import`, which then prints the commit's hash.
const importStream = `commit refs/heads/%[1]s
mark :1
committer %[2]s <%[2]s@example.invalid> now
data <<END
Add %[3]s
END
from refs/heads/main^0
M 100644 inline %[3]s
data %[4]d
%[5]s
get-mark :1
`

// pushNewBranch makes a branch that adds a file to main, and returns its hash. It does what Owner's `git push`
// would: it writes to the bare repository and runs the hook. Gitea's API runs git thirty times more for that.
func (w *World) pushNewBranch(branch, path, content string) string {
	w.t.Helper()
	if onForgejo() {
		change := object{
			"branch":     "main",
			"new_branch": branch,
			"content":    base64.StdEncoding.EncodeToString([]byte(content)),
		}
		return w.API(forgetest.Owner, http.MethodPost, "contents/"+path, change).Get("commit.sha").Str
	}

	stream := fmt.Sprintf(importStream, branch, forgetest.Owner, path, len(content), content)
	sha := w.runInRepository(stream,
		"git", "-c", "fastimport.unpackLimit=0", "fast-import", "--quiet", "--date-format=now")

	update := fmt.Sprintf("%s %s refs/heads/%s\n", strings.Repeat("0", len(sha)), sha, branch)
	w.runInRepository(update, filepath.Join(w.server.dir, "post-receive"))
	return sha
}

// runInRepository runs a program in the bare repository as Gitea's user, and returns its output.
func (w *World) runInRepository(input, program string, args ...string) string {
	w.t.Helper()
	owner, name, _ := strings.Cut(w.fullName(), "/")
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.WaitDelay = time.Second
	cmd.Dir = filepath.Join(w.server.dir, "data", "gitea-repositories", owner, name+".git")
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + w.server.dir,
		"GITEA_REPO_USER_NAME=" + owner, "GITEA_REPO_NAME=" + name,
		"GITEA_PUSHER_ID=1", "GITEA_PUSHER_NAME=" + string(forgetest.Owner),
	}
	cmd.Stdin = strings.NewReader(input)
	isolate(cmd, runUser())

	out, err := cmd.CombinedOutput()
	if err != nil {
		w.must(fmt.Errorf("%s: %w: %s", program, err, out))
	}
	return strings.TrimSpace(string(out))
}
