package teatest

import (
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
)

// Bulk describes many comments to add at once.
type Bulk struct {
	// Count is the number of comments.
	Count int
	// Items are the numbers of the issues or pull requests that take them in turn.
	Items []int
	// Body is the text. Each "{n}" in it becomes the comment's position, from 1.
	Body string
	// Last is the time of the last comment. Zero means now.
	Last time.Time
	// Over is how long before Last the first comment was written. The others are
	// spread evenly, so zero puts them all in one second.
	Over time.Duration
}

// BulkComments adds conversation comments and returns them, oldest first. It
// writes to Gitea's database, since the API takes minutes for thousands and
// cannot date them. No webhook is sent. It needs the program sqlite3.
//
// Nothing else may use the server meanwhile, so take one from Start and not a
// Shared one. Gitea's connections share one view of the database, and while a
// request holds a view from before the change, every write fails.
func (w *World) BulkComments(as forgetest.User, bulk Bulk) []forge.Ref {
	w.t.Helper()
	if bulk.Last.IsZero() {
		bulk.Last = time.Now()
	}

	var turns []string
	for turn, number := range bulk.Items {
		turns = append(turns, fmt.Sprintf("(%d, %d)", turn, number))
	}
	written := fmt.Sprintf("%d - %d * (%d - n) / %d",
		bulk.Last.Unix(), int64(bulk.Over/time.Second), bulk.Count, max(1, bulk.Count-1))

	rows := w.runSQL(bulk.Count, `
		CREATE TEMP TABLE turns (turn INTEGER PRIMARY KEY, number);
		INSERT INTO turns VALUES `+strings.Join(turns, ", ")+`;
		CREATE TEMP TABLE earlier AS SELECT coalesce(max(id), 0) AS id FROM comment;

		INSERT INTO comment (type, poster_id, issue_id, content, created_unix, updated_unix)
		SELECT 0, `+userID(as)+`, issue.id, replace(`+sqlText(bulk.Body)+`, '{n}', n), `+written+`, `+written+`
		FROM series
		CROSS JOIN turns ON turn = (n - 1) % `+strconv.Itoa(len(turns))+`
		CROSS JOIN issue ON issue.repo_id = `+w.repoID()+` AND issue."index" = number
		ORDER BY n;

		UPDATE issue
		SET num_comments = num_comments + added.count, updated_unix = max(updated_unix, added.last)
		FROM (SELECT issue_id, count(*) AS count, max(updated_unix) AS last
			FROM comment WHERE id > (SELECT id FROM earlier) GROUP BY issue_id) AS added
		WHERE issue.id = added.issue_id;

		SELECT comment.id, issue."index", iif(is_pull, 'pulls', 'issues')
		FROM comment JOIN issue ON issue.id = issue_id
		WHERE comment.id > (SELECT id FROM earlier) ORDER BY comment.id;`)

	refs := make([]forge.Ref, len(rows))
	for i, row := range rows {
		var section string
		ref := forge.Ref{Kind: forge.Conversation}
		_, err := fmt.Sscan(row, &ref.ID, &ref.Number, &section)
		w.must(err)
		ref.URL = fmt.Sprintf("%s/%s/%s/%d#issuecomment-%d", w.server.URL, w.fullName(), section, ref.Number, ref.ID)
		refs[i] = ref
	}
	if len(refs) != bulk.Count {
		w.t.Fatalf("staging on Gitea: added %d of %d comments; do all the items exist?", len(refs), bulk.Count)
	}
	return refs
}

// BulkIssues opens issues in the current second and returns their numbers. Like
// BulkComments, it writes to Gitea's database and needs the server to itself.
func (w *World) BulkIssues(as forgetest.User, count int) []int {
	w.t.Helper()
	repo := w.repoID()
	now := strconv.FormatInt(time.Now().Unix(), 10)
	rows := w.runSQL(count, `
		INSERT OR IGNORE INTO issue_index (group_id, max_index) VALUES (`+repo+`, 0);

		INSERT INTO issue (repo_id, "index", poster_id, name, content, is_closed, is_pull, num_comments,
			created_unix, updated_unix)
		SELECT `+repo+`, max_index + n, `+userID(as)+`, 'Issue ' || (max_index + n), '', 0, 0, 0, `+now+`, `+now+`
		FROM series CROSS JOIN issue_index ON group_id = `+repo+` ORDER BY n;

		SELECT max_index + n FROM series CROSS JOIN issue_index ON group_id = `+repo+` ORDER BY n;
		UPDATE issue_index SET max_index = max_index + `+strconv.Itoa(count)+` WHERE group_id = `+repo+`;`)

	numbers := make([]int, len(rows))
	for i, row := range rows {
		var err error
		numbers[i], err = strconv.Atoi(row)
		w.must(err)
	}
	return numbers
}

// BulkRuns adds runs of a workflow on main that have passed, without jobs. Like
// BulkComments, it writes to Gitea's database and needs the server to itself.
func (w *World) BulkRuns(file string, count int) {
	w.t.Helper()
	repo := w.repoID()
	now := strconv.FormatInt(time.Now().Unix(), 10)
	w.runSQL(count, `
		INSERT OR IGNORE INTO action_run_index (group_id, max_index) VALUES (`+repo+`, 0);

		INSERT INTO action_run (repo_id, owner_id, "index", workflow_id, trigger_user_id, title, ref, commit_sha,
			event, status, started, stopped, created, updated)
		SELECT repository.id, owner_id, max_index + n, `+sqlText(file)+`, `+userID(forgetest.Owner)+`, 'Run',
			'refs/heads/main', printf('%040d', n), 'push', 1, `+now+`, `+now+`, `+now+`, `+now+`
		FROM series CROSS JOIN action_run_index ON group_id = `+repo+`
		CROSS JOIN repository ON repository.id = group_id ORDER BY n;

		UPDATE action_run_index SET max_index = max_index + `+strconv.Itoa(count)+` WHERE group_id = `+repo+`;`)
}

// runSQL runs statements in one transaction and returns the rows that they select.
// They may use the table series, whose column n counts from 1 to count.
func (w *World) runSQL(count int, statements string) []string {
	w.t.Helper()
	w.AssumeGitea("the tables of its database")
	if w.server.shared {
		w.t.Fatalf("staging on Gitea: rows added in bulk make other tests' writes fail; " +
			"use a server from teatest.Start")
	}

	script := fmt.Sprintf(`.timeout %d
		CREATE TEMP TABLE series AS
		WITH RECURSIVE up(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up LIMIT %d) SELECT n FROM up;
		BEGIN IMMEDIATE;
		%s
		COMMIT;`, timeout.Milliseconds(), count, statements)

	database := filepath.Join(w.server.dir, "data", "gitea.db")
	cmd := exec.Command(forgetest.Program(w.t, "sqlite3"), "-batch", "-bail", "-separator", " ", database)
	cmd.Stdin = strings.NewReader(script)
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.t.Fatalf("staging on Gitea: sqlite3: %v: %.300s", err, out)
	}

	// A background job may still hold the old view. A write succeeds only with the new one.
	w.await("Gitea to see the new rows", func() bool {
		change := object{"description": fmt.Sprint(w.fullName(), w.nextSerial())}
		_, err := w.server.api(forgetest.Owner, http.MethodPatch, "user/settings", change)
		return err == nil
	})
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' })
}

func (w *World) repoID() string {
	w.t.Helper()
	return w.API(forgetest.Owner, http.MethodGet, "", nil).Get("id").String()
}

// userID returns an SQL expression for the user's id.
func userID(as forgetest.User) string {
	return "(SELECT id FROM user WHERE name = " + sqlText(string(as)) + ")"
}

// sqlText returns an SQL expression for any text. It uses hex, so nothing needs quoting.
func sqlText(text string) string { return fmt.Sprintf("CAST(x'%x' AS TEXT)", text) }
