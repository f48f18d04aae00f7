package simulation

import (
	"fmt"
	"slices"
	"time"

	"gh-monitor/cycle"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/ghext/ghtest"
)

// This file holds what people and CI do to a pull request. Each step acts on the
// stand-in, and writes the same into the truth.

var (
	reviewers = []forgetest.User{forgetest.Reviewer, forgetest.Writer}
	// commenters include a person on the agents' own login, and someone without write access.
	commenters = []forgetest.User{forgetest.Reviewer, forgetest.Writer, forgetest.Owner, forgetest.Reader}
)

// noteChange counts a change to a pull request, and adds it to the trace.
func (h *pullHistory) noteChange(p *pullRequest, name string, details ...any) {
	h.tally["pull request changes: "+name]++
	h.tracef("#%d: %s %v", p.number, name, details)
}

// changeAnyPull does something to a pull request. While one is closed, people only comment on it.
func (h *pullHistory) changeAnyPull() {
	p := pick(h, h.current)
	if h.oneIn(2) {
		p = h.current[0] // which makes changes meet each other
	}

	changes := []func(*pullRequest){h.addComment, h.addComment, h.editComment, h.editComment, h.removeComment}
	if p.stateAt(h.clock.Now()) == forge.PullOpen {
		changes = slices.Concat(
			changes,
			slices.Repeat([]func(*pullRequest){h.changeCheck, h.finishChecks}, 4),
			slices.Repeat([]func(*pullRequest){h.push, h.pushBack, h.submitReview, h.addInlineComment}, 2),
			[]func(*pullRequest){h.forcePush, h.dismissReview, h.toggleThread, h.changeBase, h.toggleDraft},
		)
	}
	pick(h, changes)(p)
}

func (h *pullHistory) openPull() *pullRequest {
	branch := fmt.Sprint("branch", len(h.followers))
	p := &pullRequest{number: h.OpenPull(forgetest.Owner, "Pull", branch), protected: h.protected}
	h.addCommit(p, p.baseVersion)
	h.noteChange(p, "opened")
	for _, a := range h.agents {
		h.followers = append(h.followers, &follower{
			agent: a,
			pull:  p,
			style: h.styles[a],
			facts: map[fact]*factState{},
			older: map[*pullComment]bool{},
		})
	}
	return p
}

// addCommit records the stand-in's new head.
func (h *pullHistory) addCommit(p *pullRequest, baseVersion int) {
	p.head = &commit{
		sha:           h.Head(p.number),
		baseVersion:   baseVersion,
		checks:        map[string]checkResult{},
		checksChanged: h.forgeTime(),
	}
	p.commits = append(p.commits, p.head)
}

// forgeTime is the time that GitHub gives a write, in whole seconds.
func (h *pullHistory) forgeTime() time.Time { return h.clock.Now().Truncate(time.Second) }

func (h *pullHistory) push(p *pullRequest) {
	h.Push(p.number)
	h.addCommit(p, p.head.baseVersion)
	h.noteChange(p, "pushes", p.head.sha[:7])
}

// forcePush rebases, which ends a conflict.
func (h *pullHistory) forcePush(p *pullRequest) {
	h.Rebase(p.number)
	h.addCommit(p, p.baseVersion)
	h.noteChange(p, "force pushes", p.head.sha[:7])
}

// pushBack makes one of the last few heads the head again.
func (h *pullHistory) pushBack(p *pullRequest) {
	recent := p.commits[max(0, len(p.commits)-3):]
	earlier := filter(recent, func(c *commit) bool { return c != p.head })
	if len(earlier) == 0 {
		return
	}
	p.head = pick(h, earlier)
	h.ResetHead(p.number, p.head.sha)
	h.noteChange(p, "pushes back to an earlier head", p.head.sha[:7])
}

func (h *pullHistory) setCheck(p *pullRequest, name string, result checkResult) {
	before, started := p.head.checks[name]
	if started && before == running && result == running {
		return
	}
	h.SetCheckRun(p.number, "ci", ghtest.Job{Name: name, Conclusion: string(result)})
	p.head.checks[name] = result
	p.head.checkChanges++
	p.head.checksChanged = h.forgeTime()

	switch {
	case result != running:
		h.noteChange(p, "checks that ended in "+string(result), name)
	case started:
		h.noteChange(p, "checks run again", name)
	default:
		h.noteChange(p, "checks started", name)
	}
}

func (h *pullHistory) changeCheck(p *pullRequest) {
	results := []checkResult{running, running, running, passed, failed, failed, cancelled, skipped}
	h.setCheck(p, pick(h, checkNames), pick(h, results))
}

// finishChecks lets all checks pass that have not, except perhaps one.
func (h *pullHistory) finishChecks(p *pullRequest) {
	for _, name := range checkNames {
		if p.head.checks[name] != passed {
			h.setCheck(p, name, pick(h, []checkResult{passed, passed, passed, passed, failed}))
		}
	}
}

// changeBase makes a conflict, or resolves the one that there is. GitHub may take a while to notice.
func (h *pullHistory) changeBase(p *pullRequest) {
	switch {
	case p.mergeUnknown:
		h.setMergeUnknown(p, false)
	case h.oneIn(5):
		h.setMergeUnknown(p, true)
	case p.head.baseVersion != p.baseVersion:
		h.forcePush(p)
	default:
		h.Conflict(p.number)
		p.baseVersion++
		h.noteChange(p, "conflicts")
		h.setMergeUnknown(p, h.oneIn(4))
	}
}

func (h *pullHistory) setMergeUnknown(p *pullRequest, unknown bool) {
	const untilFurtherNotice = 1 << 30
	p.mergeUnknown = unknown
	h.tracef("#%d: mergeability unknown: %t", p.number, unknown)
	if unknown {
		h.Recompute(p.number, untilFurtherNotice)
	} else {
		h.Recompute(p.number, 0)
	}
}

func (h *pullHistory) toggleDraft(p *pullRequest) {
	if p.draft || h.oneIn(3) {
		p.draft = !p.draft
		h.SetDraft(p.number, p.draft)
		h.noteChange(p, "draft marks set or removed", p.draft)
	}
}

// newText gives a comment a text that no other has had, and returns it.
func (h *pullHistory) newText(c *pullComment) string {
	text := numberedText(len(h.commentsByText))
	h.commentsByText[text] = c
	c.versions = append(c.versions, textVersion{text: text, at: h.forgeTime()})
	return text
}

func (h *pullHistory) newComment(p *pullRequest, author forgetest.User) (c *pullComment, text string) {
	c = &pullComment{author: author}
	p.comments = append(p.comments, c)
	return c, h.newText(c)
}

func (h *pullHistory) addComment(p *pullRequest) {
	c, text := h.newComment(p, pick(h, commenters))
	c.ref = h.Comment(c.author, p.number, text)
	h.noteChange(p, "comments", text)
}

// addInlineComment opens a review thread, or replies in one.
func (h *pullHistory) addInlineComment(p *pullRequest) {
	threads := filter(p.comments, func(c *pullComment) bool { return c.opensThread })
	c, text := h.newComment(p, pick(h, commenters))
	if len(threads) > 0 && h.oneIn(3) {
		c.ref = h.InlineReply(c.author, pick(h, threads).ref, text)
		h.noteChange(p, "replies in threads", text)
		return
	}
	c.ref = h.InlineComment(c.author, p.number, text)
	c.opensThread = true
	h.noteChange(p, "threads opened", text)
}

func (h *pullHistory) toggleThread(p *pullRequest) {
	threads := filter(p.comments, func(c *pullComment) bool { return c.opensThread })
	if len(threads) == 0 {
		return
	}
	thread := pick(h, threads)
	thread.resolved = !thread.resolved
	if thread.resolved {
		h.ResolveThread(thread.ref)
		h.noteChange(p, "threads resolved", thread.ref.URL)
	} else {
		h.UnresolveThread(thread.ref)
		h.noteChange(p, "threads reopened", thread.ref.URL)
	}
}

// recentComment returns one of the last few comments by people that still show, or nil.
func (h *pullHistory) recentComment(p *pullRequest) *pullComment {
	shown := filter(p.comments, func(c *pullComment) bool { return c.removed.IsZero() && c.agent == nil })
	if len(shown) == 0 {
		return nil
	}
	return pick(h, shown[max(0, len(shown)-4):])
}

func (h *pullHistory) editComment(p *pullRequest) {
	c := h.recentComment(p)
	switch {
	case c == nil:
	case h.oneIn(4):
		text := c.textAt(h.clock.Now())
		h.Edit(c.author, c.ref, fmt.Sprintf("%s\n<!-- %d -->", text, h.roll(1000)))
		h.noteChange(p, "edits of hidden text", text)
	default:
		text := h.newText(c)
		h.Edit(c.author, c.ref, text)
		h.noteChange(p, "edits", c.versions[0].text, text)
	}
}

// removeComment deletes or minimises a comment, other than a review's text or the first of a thread.
func (h *pullHistory) removeComment(p *pullRequest) {
	c := h.recentComment(p)
	if c == nil || c.opensThread || c.ref.Kind == forge.ReviewBody {
		return
	}
	c.removed = h.forgeTime()
	if c.ref.Kind == forge.Conversation && h.oneIn(2) {
		h.Hide(c.ref)
		h.noteChange(p, "comments minimised", c.versions[0].text)
	} else {
		h.Delete(c.ref)
		h.noteChange(p, "comments deleted", c.versions[0].text)
	}
}

func (h *pullHistory) submitReview(p *pullRequest) {
	reviewer := pick(h, reviewers)
	verdict := pick(h, []forgetest.Verdict{
		forgetest.Approve, forgetest.Approve, forgetest.Approve, forgetest.RequestChanges, forgetest.JustComment,
	})
	h.reviewAs(p, reviewer, verdict)
}

func (h *pullHistory) reviewAs(p *pullRequest, reviewer forgetest.User, verdict forgetest.Verdict) {
	summary, text := &pullComment{}, ""
	if verdict != forgetest.Approve || h.oneIn(2) {
		summary, text = h.newComment(p, reviewer)
	}
	h.Review(reviewer, p.number, verdict, text)
	summary.ref = h.LastReview(reviewer, p.number)
	h.noteChange(p, "reviews that "+string(verdict), reviewer, text, summary.ref.URL)

	if verdict != forgetest.JustComment {
		p.reviews = append(p.reviews, &review{
			reviewer:  reviewer,
			approves:  verdict == forgetest.Approve,
			url:       summary.ref.URL,
			submitted: h.forgeTime(),
		})
	}
}

func (h *pullHistory) dismissReview(p *pullRequest) {
	current := pullView{pullRequest: p, now: h.clock.Now(), shown: h.clock.Now()}
	standing := filter(current.lastVerdicts(), func(r *review) bool { return r.dismissed.IsZero() })
	if len(standing) == 0 {
		return
	}
	r := pick(h, standing)
	h.Dismiss(r.reviewer, p.number)
	r.dismissed = h.forgeTime()
	h.noteChange(p, "reviews dismissed", r.url)
}

// endOrReopen closes, merges or reopens a pull request. A new one takes the place of one that is merged.
func (h *pullHistory) endOrReopen() {
	i := h.roll(len(h.current))
	if closed := slices.IndexFunc(h.current, h.isClosed); closed >= 0 {
		i = closed
	}
	p := h.current[i]
	enter := func(state forge.PullState, name string) {
		p.states = append(p.states, stateChange{state: state, at: h.forgeTime()})
		h.noteChange(p, name)
	}

	switch {
	case h.isClosed(p):
		h.Reopen(p.number)
		enter(forge.PullOpen, "reopened")
	case p.head.baseVersion == p.baseVersion && h.oneIn(2):
		h.Merge(p.number)
		enter(forge.PullMerged, "merged")
		h.current[i] = h.openPull()
		h.clock.Advance(h.lag)
	default:
		h.Close(p.number)
		enter(forge.PullClosed, "closed")
	}
}

func (h *pullHistory) isClosed(p *pullRequest) bool {
	return p.stateAt(h.clock.Now()) == forge.PullClosed
}

// replyAsAgent answers a comment in prose. That is a new comment to every agent but its author.
func (h *pullHistory) replyAsAgent() {
	a, p := h.anyAgent(), pick(h, h.current)
	asked := h.recentComment(p)
	if asked == nil || asked.ref.Kind != forge.Conversation || !h.tryGoodCycle(a, cycle.All) {
		return
	}
	if asked.textAt(h.view(p).shown) == "" {
		return
	}

	h.lift()
	c, text := h.newComment(p, a.login)
	c.agent = a
	process := h.luckyProcess(a)
	h.run(process, func() {
		_, err := a.Reply(process.ctx, cycle.Answer{Event: asked.ref.URL, Body: text})
		h.must(process, err)
	})
	h.noteChange(p, "replies by agents", a.id, text)
}
