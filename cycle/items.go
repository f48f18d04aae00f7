package cycle

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/forge"
)

// maxOpenItems bounds the list that a first cycle reads. Items beyond it are
// learned of when something happens to them.
const maxOpenItems = 1000

// itemRow is what is known of an issue or pull request.
type itemRow struct {
	Pull     bool      `json:"pull,omitempty"`
	Open     bool      `json:"open,omitempty"`
	InScope  bool      `json:"in_scope,omitempty"`
	Awaiting bool      `json:"awaiting,omitempty"` // it has bus.AwaitingLabel
	Updated  time.Time `json:"updated"`
	// Left is when it was last seen to close or leave the scope. Comments from
	// before LastWords still count on a closed item.
	Left      time.Time `json:"left,omitzero"`
	LastWords time.Time `json:"last_words,omitzero"`
}

func (row itemRow) watched() bool { return row.Open && row.InScope }

// rescanRow asks for an item's thread to be read, because its comments may have
// gone by while they did not count.
type rescanRow struct {
	Since time.Time `json:"since"`
	// Quiet leaves out untrusted and malformed headers, which have been told.
	Quiet bool `json:"quiet,omitempty"`
	// Recover also takes older requests that the agent had received.
	Recover bool `json:"recover,omitempty"`
}

// suspectRow is a login that posted an untrusted header on an item.
type suspectRow struct {
	Number int       `json:"number"`
	Login  string    `json:"login"`
	Since  time.Time `json:"since"`
	Last   time.Time `json:"last"`
	IDs    []string  `json:"ids,omitempty"` // that the login was paired with then
}

// begin takes the baseline, on the first cycle and whenever the scope changes.
func (p *busPoll) begin(ctx context.Context) error {
	scope := forge.Digest(p.Profile.Items, strings.Join(p.Profile.Labels, ","), p.Profile.Since.String())
	if p.agent.Scope == scope {
		return nil
	}
	info, err := p.forge.Account.Resolve(ctx, p.Repo())
	if err != nil {
		return err
	}
	open, err := p.forge.Bus.OpenItems(ctx, p.Repo(), maxOpenItems)
	if err != nil {
		return err
	}
	floor := info.Now.Add(-p.Profile.Since)
	for _, name := range []string{itemFeed, commentFeed, inlineFeed} {
		// A new scope must not skip what the old one had yet to read.
		if old, ok := p.cursors.get(name); ok && old.Since.Before(floor) {
			floor = old.Since
		}
	}
	for _, name := range []string{itemFeed, commentFeed, inlineFeed} {
		p.cursors.put(name, forge.Cursor{Since: floor})
	}
	p.agent.Scope, p.agent.Baseline, p.agent.Floor, p.agent.LookedBack, p.first = scope, info.Now, floor, false, true
	// A watched item that has closed meanwhile still has its last words to come.
	p.items.dropIf(func(_ string, row itemRow) bool { return !row.watched() })
	for _, item := range open {
		row := p.describe(itemRow{}, item)
		p.items.put(itemKey(item.Number), row)
		// The label leads to requests that are older than the look-back.
		if row.InScope && row.Awaiting && item.CreatedAt.Before(floor) {
			p.rescan(item.Number, rescanRow{Since: floor, Recover: true})
		}
	}
	return nil
}

func (s *session) describe(row itemRow, item forge.Item) itemRow {
	row.Pull, row.Open, row.Updated, row.Awaiting = item.Pull, item.Open, item.UpdatedAt, hasLabel(item, bus.AwaitingLabel)
	row.InScope = s.Profile.Items == "both" || item.Pull == (s.Profile.Items == "prs")
	for _, label := range s.Profile.Labels {
		row.InScope = row.InScope && hasLabel(item, label)
	}
	s.agent.SawItem = s.agent.SawItem || row.InScope
	return row
}

func hasLabel(item forge.Item, label string) bool {
	return slices.ContainsFunc(item.Labels, func(l string) bool { return strings.EqualFold(l, label) })
}

// observe takes in the state of an item.
func (p *busPoll) observe(item forge.Item) {
	key := itemKey(item.Number)
	old, known := p.items.get(key)
	if item.UpdatedAt.Before(old.Updated) {
		return
	}
	row := p.describe(old, item)
	recently := later(p.list.from.Since, p.agent.Baseline.Add(-p.Profile.Overlap))
	switch {
	case row.watched() && !old.watched():
		p.enterScope(item, old, !known && !item.CreatedAt.Before(recently))
	case !row.Open && (old.Open || !known && !p.first && !item.ClosedAt.Before(recently)):
		p.closing[item.Number], row.LastWords = true, p.forgeNow
		if p.forge.Can.ReadLag > time.Second {
			row.LastWords = later(p.forgeNow, item.ClosedAt.Add(time.Second))
		}
	}
	if old.watched() && !row.watched() {
		row.Left = p.list.from.Since
	}
	p.touched[item.Number] = p.touched[item.Number] || row != old
	p.items.put(key, row)
}

func (p *busPoll) enterScope(item forge.Item, old itemRow, brandNew bool) {
	opened := p.self.Opened(item)
	switch {
	case brandNew:
		p.raise(opened, mark{Due: true})
		return
	case item.CreatedAt.After(p.agent.Baseline) && old.Left.IsZero():
		_, err := p.raiseOnce(opened, mark{Due: true})
		p.problems = append(p.problems, err)
	}
	if !p.first {
		p.rescan(item.Number, rescanRow{Since: later(p.agent.Floor, old.Left)})
	}
}

func (s *state) rescan(number int, want rescanRow) {
	if old, ok := s.rescans.get(itemKey(number)); ok {
		want.Quiet, want.Recover = want.Quiet && old.Quiet, want.Recover || old.Recover
		if old.Since.Before(want.Since) {
			want.Since = old.Since
		}
	}
	s.rescans.put(itemKey(number), want)
}

// suspect remembers where to look again if the roster comes to trust a login.
func (s *session) suspect(c forge.Comment) {
	key := fmt.Sprintf("%d %s", c.Number, strings.ToLower(c.Author))
	row, ok := s.suspects.get(key)
	if !ok || c.UpdatedAt.Before(row.Since) {
		row.Number, row.Login, row.Since, row.IDs = c.Number, c.Author, c.UpdatedAt, s.Profile.Roster.IDs(c.Author)
	}
	row.Last = later(row.Last, c.UpdatedAt)
	s.suspects.put(key, row)
}

func (p *busPoll) rescanTrusted() {
	for key, row := range p.suspects.all() {
		if ids := p.Profile.Roster.IDs(row.Login); !slices.Equal(ids, row.IDs) {
			p.rescan(row.Number, rescanRow{Since: row.Since, Quiet: true})
			row.IDs = ids
			p.suspects.put(key, row)
		}
	}
}

// item reads an item, once in a session.
func (s *session) item(ctx context.Context, number int) (forge.Item, error) {
	item, ok := s.fetched[number]
	if ok {
		return item, nil
	}
	item, err := s.forge.Threads.Item(ctx, s.Repo(), number)
	if err == nil {
		s.fetched[number] = item
	}
	return item, err
}

// comments reads an item's whole thread, once in a session.
func (s *session) comments(ctx context.Context, number int) ([]forge.Comment, error) {
	comments, ok := s.threads[number]
	if ok {
		return comments, nil
	}
	row, known := s.items.get(itemKey(number))
	item := forge.Item{Number: number, Pull: row.Pull}
	var err error
	if !known {
		item, err = s.item(ctx, number)
	}
	if err == nil {
		comments, err = s.forge.Threads.Thread(ctx, s.Repo(), item)
	}
	if err == nil {
		s.threads[number] = comments
	}
	return comments, err
}
