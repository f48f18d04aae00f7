package storytest

import (
	"fmt"
	"strconv"
	"strings"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
)

// onForge runs the command `forge VERB`. What it makes or finds goes to stdout.
//
//	pull BRANCH, issue TITLE               open an item; they are numbered from 1
//	fork-pull USER BRANCH                  open a pull request from the user's fork
//	comment USER ITEM TEXT                 comment, and set $COMMENT to the URL
//	message USER ITEM FROM TO TYPE TEXT    the same, under a header
//	inline USER ITEM TEXT                  open a review thread on the next line of the diff
//	check ITEM NAME STATE, merge ITEM, close ITEM, rename NAME, start-run WORKFLOW
//	fork-run WORKFLOW BRANCH               a failed run for a pull request from that branch of a fork
//	pause-run                              start a pipeline that waits at a manual step
//	login USER...                          change who is logged in
//	revoke, scopes SCOPE...                spoil user2's token
//	fail PATH, recover                     answer 502 below a path, and end that
//	refuse-graphql                         answer 403 to all of GraphQL
//	pull-requests on|off                   change that setting of the repository
//	edit USER TEXT                         change the last comment
//	sibling NAME, sibling-comment TEXT     another repository with a pull request, and a comment on that
//	sibling-thread, delete-repo            look at that pull request; delete the first repository
//	thread ITEM, labels ITEM, eyes URL     look
func (c call) onForge() {
	verb := c.args[0]
	c.args = c.args[1:]
	w := c.world
	bus, _ := w.(forgetest.BusWorld)
	show := func(lines ...string) { fmt.Fprint(c.ts.Stdout(), strings.Join(append(lines, ""), "\n")) }
	switch verb {
	case "pull":
		c.items = append(c.items, w.OpenPull(forgetest.Owner, "Work on "+c.args[0], c.args[0]))
	case "issue":
		c.items = append(c.items, bus.OpenIssue(forgetest.Owner, c.args[0]))
	case "comment":
		c.comment(c.args[2])
	case "edit":
		w.Edit(forgetest.User(c.args[0]), c.commentAt(c.ts.Getenv("COMMENT")), unescape(c.args[1]))
	case "message":
		c.comment(fmt.Sprintf("<!-- agent-msg\nfrom: %s\nto: %s\ntype: %s\n-->\n%s", c.args[2], c.args[3], c.args[4], c.args[5]))
	case "inline":
		w.InlineComment(forgetest.User(c.args[0]), c.number(1), unescape(c.args[2]))
	case "check":
		w.SetCheck(c.number(0), c.args[1], forge.CheckState(c.args[2]))
	case "merge":
		w.Merge(c.number(0))
	case "close":
		w.Close(c.number(0))
	case "rename":
		bus.Rename(c.args[0])
	case "login":
		users := make([]forgetest.User, len(c.args))
		for i, name := range c.args {
			users[i] = forgetest.User(name)
		}
		c.logIn(c.ts.Setenv, users...)
	case "thread":
		show(w.Bodies(c.number(0))...)
	case "labels":
		show(bus.Labels(c.number(0))...)
	case "eyes":
		show(fmt.Sprint(bus.Eyes(c.commentAt(c.args[0]))))
	case "sibling-comment":
		c.ts.Setenv("COMMENT", c.sibling.Comment(forgetest.Reviewer, 1, c.args[0]).URL)
	case "sibling-thread":
		show(c.sibling.Bodies(1)...)
	case "delete-repo":
		w.DeleteRepo()
	case "recover":
		c.lift()
	default:
		c.onSpecificForge(verb)
	}
}

func (c call) comment(text string) {
	c.ts.Setenv("COMMENT", c.world.Comment(forgetest.User(c.args[0]), c.number(1), unescape(text)).URL)
}

// commentAt returns the conversation comment that a URL names.
func (c call) commentAt(url string) forge.Ref {
	_, anchor, _ := strings.Cut(url, "#issuecomment-")
	id, err := strconv.ParseInt(anchor, 10, 64)
	c.ts.Check(err)
	return forge.Ref{Kind: forge.Conversation, ID: id, URL: url}
}

// unescape reads Go's escapes in text, so that a story can hold control characters.
func unescape(text string) string {
	if unquoted, err := strconv.Unquote(`"` + strings.ReplaceAll(text, "\n", `\n`) + `"`); err == nil {
		return unquoted
	}
	return text
}
