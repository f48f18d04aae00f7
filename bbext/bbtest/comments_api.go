package bbtest

import (
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"strings"
)

func (w *World) renderComment(p *pull, comment *comment) object {
	row := object{
		"type":    "pullrequest_comment",
		"id":      comment.id,
		"deleted": comment.deleted,
		"pending": comment.pending,
		"user":    w.renderAccount(comment.user),
		"content": object{
			"type":   "rendered",
			"raw":    comment.raw,
			"markup": "markdown",
			"html":   "<p>" + html.EscapeString(comment.raw) + "</p>",
		},
		"created_on": formatTime(comment.created),
		"updated_on": formatTime(comment.updated),
		"links":      object{"html": link(w.webURL("/pull-requests/%d/_/diff#comment-%d", p.number, comment.id))},
	}
	if p.orphaned && comment.user == p.author {
		row["user"] = nil
	}
	if comment.parent != 0 {
		row["parent"] = object{"id": comment.parent}
	}
	if comment.line > 0 && (comment.parent == 0 || w.quirks.RepliesRepeatInline) {
		row["inline"] = object{"path": p.branch + ".txt", "from": nil, "to": comment.line}
	}
	if comment.resolved {
		row["resolution"] = object{}
	} else if w.quirks.NullResolution {
		row["resolution"] = nil
	}
	return row
}

// contextLines returns the diff of a pull request's file, from its start to three lines below line.
func contextLines(path string, line int) string {
	count := line + 3
	diff := fmt.Sprintf("--- /dev/null\n+++ b/%s\n@@ -0,0 +1,%d @@\n", path, count)
	for i := range count {
		diff += fmt.Sprintf("+line %d\n", i+1)
	}
	return diff
}

func (w *World) listComments(c call) reply {
	wantsContext := strings.Contains(c.query.Get("fields"), "+values.inline.context_lines")
	var rows []object
	for _, comment := range c.pull.comments {
		hidden := comment.deleted && w.quirks.DeletedVanish || comment.pending && w.quirks.PendingHidden
		if hidden {
			continue
		}

		row := w.renderComment(c.pull, comment)
		if inline, isInline := row["inline"].(object); isInline && wantsContext {
			inline["context_lines"] = contextLines(c.pull.branch+".txt", comment.line)
		}
		rows = append(rows, row)
	}
	return w.filterAndPaginate(c, 100, rows)
}

func (w *World) postComment(c call) reply {
	var sent struct {
		Content struct{ Raw string }
		Parent  *struct{ ID int64 }
	}
	err := json.NewDecoder(c.Body).Decode(&sent)
	isJSON := err == nil && c.Header.Get("Content-Type") == "application/json"
	if !isJSON || strings.TrimSpace(sent.Content.Raw) == "" {
		return errorReply(http.StatusBadRequest, "content: This field is required.")
	}

	added := &comment{user: c.user, raw: sent.Content.Raw}
	if sent.Parent != nil {
		if parent := c.pull.comment(sent.Parent.ID); parent == nil || parent.deleted {
			return errorReply(http.StatusBadRequest, "parent: No such comment.")
		}
		added.parent = sent.Parent.ID
	}

	w.addComment(c.pull, added)
	return reply{status: http.StatusCreated, body: w.renderComment(c.pull, added)}
}
