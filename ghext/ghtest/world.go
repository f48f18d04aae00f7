package ghtest

import (
	"net/http"
	"strings"
	"time"

	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
)

// World is one repository, and the people and CI that act on it. Its methods
// make no request and spend no quota.
type World struct {
	Server *Server

	repo          *repo
	name          string
	site          site
	tokenVariable string
	environ       []string
}

// New starts a server with the one repository user1/r.
func New(t forgetest.TB, clock forge.Clock) *World { return Start(t, clock).NewRepo("r") }

// NewRepo creates a public repository of user1, with a README.md on main.
func (s *Server) NewRepo(name string) *World {
	w := &World{Server: s, name: name, site: cloudSite("http", Host), tokenVariable: "GH_TOKEN"}
	w.act(forgetest.Owner, func(c *call) {
		r := &repo{
			owner:     c.actor,
			createdAt: s.now(),
			comments:  map[commentKey]*comment{},
			roles: map[*account]Role{
				c.actor:                             Admin,
				s.ensureAccount(forgetest.Writer):   Write,
				s.ensureAccount(forgetest.Reviewer): Write,
				s.ensureAccount(forgetest.Reader):   Read,
			},
			commentFeeds: map[forge.Kind]*feed[*comment]{forge.Conversation: {}, forge.Inline: {}},
			branches:     map[string]*commit{},
			commits:      map[string]*commit{},
			checks:       map[int64]*checkRun{},
		}
		r.objectID = s.newID("R", r, r)
		w.repo = r
		c.repo = r
		s.repos[r.String()] = r
		c.rename(name)

		first := c.newCommit(nil, map[string]string{"README.md": "# " + name + "\n"})
		c.moveBranch(defaultBranch, first)
	})
	return w
}

// rename gives the repository a name. Its earlier names still lead to it.
func (c *call) rename(name string) {
	c.repo.name = name
	c.server.repos[strings.ToLower(c.repo.fullName())] = c.repo
}

// actWithResult is World.act for a function that returns a value.
func actWithResult[T any](w *World, as forgetest.User, f func(*call) T) (result T) {
	w.act(as, func(c *call) { result = f(c) })
	return result
}

// act runs f as that user in the World's repository, under the server's lock. f sees every write, whatever the lag.
func (w *World) act(as forgetest.User, f func(*call)) {
	s := w.Server
	s.withLock(func() {
		f(&call{server: s, site: w.site, actor: s.ensureAccount(as), asOf: endOfTime, repo: w.repo})
	})
}

// require fails the test unless the condition holds. A World uses it when a test asks for something
// impossible.
func (c *call) require(condition bool, format string, args ...any) {
	if !condition {
		c.server.t.Fatalf("the GitHub stand-in cannot do that: "+format, args...)
	}
}

// requireSuccess fails the test if rep is a refusal.
func (c *call) requireSuccess(rep *reply) {
	if rep != nil && rep.status >= http.StatusBadRequest {
		c.require(false, "%s", rep.message())
	}
}

func (c *call) mustItem(number int) *item {
	it := c.repo.item(number)
	c.require(it != nil && !it.removed, "there is no #%d", number)
	return it
}

// onItem runs f on an item as the owner. It fails the test if there is no such item.
func (w *World) onItem(number int, f func(*call, *item)) {
	w.act(forgetest.Owner, func(c *call) { f(c, c.mustItem(number)) })
}

// Repo returns the name that the repository was created under, even after Rename.
func (w *World) Repo() forge.Repo {
	return forge.Repo{Host: w.site.host, Owner: string(forgetest.Owner), Name: w.name}
}

// Flags returns no flags, because Environ is enough to reach the server.
func (w *World) Flags(forgetest.User) []string { return nil }

// Requests counts the requests to the whole server.
func (w *World) Requests() int { return w.Server.Requests() }

// Rename renames the repository. The old name redirects to the new one.
func (w *World) Rename(name string) { w.act(forgetest.Owner, func(c *call) { c.rename(name) }) }

// DeleteRepo makes every name of the repository answer 404.
func (w *World) DeleteRepo() { w.Server.withLock(func() { w.repo.deleted = true }) }

// Archive makes the repository refuse every write through the API.
func (w *World) Archive() { w.Server.withLock(func() { w.repo.archived = true }) }

// MakePrivate hides the repository from accounts with no role and tokens without the repo scope.
func (w *World) MakePrivate() { w.Server.withLock(func() { w.repo.private = true }) }

// SetRole grants or, with NoAccess, revokes access.
func (w *World) SetRole(as forgetest.User, role Role) {
	w.act(as, func(c *call) { c.repo.roles[c.actor] = role })
}

// OpenIssue opens an issue and returns its number.
func (w *World) OpenIssue(as forgetest.User, title string) int {
	return actWithResult(w, as, func(c *call) int { return c.openItem(title, "", nil).number })
}

// Close closes an issue or a pull request.
func (w *World) Close(number int) {
	w.onItem(number, func(c *call, it *item) {
		c.touchItem(it).closedAt = c.server.now()
		c.emitItem(it, "closed")
	})
}

// Reopen undoes Close.
func (w *World) Reopen(number int) {
	w.onItem(number, func(c *call, it *item) {
		c.require(!it.state.current.merged, "#%d is merged", number)
		c.touchItem(it).closedAt = time.Time{}
		if it.pull != nil {
			it.addTimelineEntry(reopened, "")
		}
		c.emitItem(it, "reopened")
	})
}

// Lock locks an item. It then refuses everyone's reactions, and comments from those without write access.
func (w *World) Lock(number int) {
	w.onItem(number, func(c *call, it *item) {
		c.touchItem(it).locked = true
		c.emitItem(it, "locked")
	})
}

// DeleteItem removes an item and its comments. REST then answers 410.
func (w *World) DeleteItem(number int) {
	w.onItem(number, func(c *call, it *item) {
		c.emitItem(it, "deleted")
		it.removed = true
	})
}

// Transfer moves an issue and its comments to another repository of the same
// server and returns its number there. REST then answers 301.
func (w *World) Transfer(number int, to *World) (moved int) {
	w.onItem(number, func(c *call, it *item) {
		c.require(it.pull == nil, "a pull request cannot be transferred")
		comments := c.commentsOf(it, forge.Conversation)
		c.emitItem(it, "transferred")
		c.repo = to.repo
		c.actor = it.author
		it.removed = true
		it.movedTo = c.openItem(it.title, it.description.state.current.body, nil)
		for _, comment := range comments {
			c.actor = comment.author
			c.mustRef(c.addConversationComment(it.movedTo, comment.state.current.body))
		}
		moved = it.movedTo.number
	})
	return moved
}

// Label adds a label to an item, creating the label if need be.
func (w *World) Label(number int, label string) {
	w.onItem(number, func(c *call, it *item) { c.addLabel(it, label) })
}

// Unlabel takes a label off, if it is on.
func (w *World) Unlabel(number int, label string) {
	w.onItem(number, func(c *call, it *item) { c.removeLabel(it, label) })
}

// Labels lists an item's labels in the order they were added.
func (w *World) Labels(number int) (names []string) {
	w.onItem(number, func(_ *call, it *item) {
		for _, label := range it.state.current.labels {
			names = append(names, label.name)
		}
	})
	return names
}

// SetOwner transfers the repository to another account. As on GitHub, the old name redirects to the new one,
// and collaborators keep their access.
func (w *World) SetOwner(owner forgetest.User) {
	w.act(owner, func(c *call) {
		c.repo.owner = c.actor
		c.repo.roles[c.actor] = Admin
		c.rename(c.repo.name)
	})
}
