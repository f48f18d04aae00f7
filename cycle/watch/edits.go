package watch

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
	"gh-monitor/cycle/markdown"
)

const (
	// maxWakingEdits is how many edits of one comment may wake the agent on one head.
	maxWakingEdits = 3
	// maxTexts is how many conversation comments' texts are remembered: the most recently
	// changed. An edit of any other is reported even if only its hidden part has changed.
	maxTexts = 200
	// Beyond the newest minTexts, a person's text is forgotten after personTextLifetime without
	// a change. That keeps the log small, and it is bots that rewrite hidden text.
	minTexts           = 30
	personTextLifetime = 48 * time.Hour
	// editPrefix begins the key of an edit. Tracker.Texts keeps it from being reported twice.
	editPrefix = "edit "
	// unknownText is the digest of a text that differs from every other.
	unknownText = "unknown"
)

// commentText is what is remembered of a comment in order to notice its edits.
type commentText struct {
	// Digest stands for the visible text as it was last reported, or first seen.
	Digest  string    `json:"digest"`
	Updated time.Time `json:"updated"`
	// InReview is set for an inline comment and a review's text. Those are never
	// forgotten, since their time can move without an edit.
	InReview bool `json:"in_review,omitempty"`
	// Bot is set if a bot wrote it.
	Bot bool `json:"bot,omitempty"`
	// Pending is the digest of a newer text that has yet to hold for the settle time.
	Pending stableValue `json:"pending,omitzero"`
	// Edits counts the edits that were reported.
	Edits int `json:"edits,omitempty"`
	// Delivered is the digest from before the edits that are still undelivered.
	Delivered string `json:"delivered,omitempty"`
	// Waking counts the edits on Head that woke the agent. WakingProgress counts progress
	// updates separately, so that they do not silence the final result.
	Waking         int    `json:"waking,omitempty"`
	WakingProgress int    `json:"waking_progress,omitempty"`
	Head           string `json:"head,omitempty"`
}

func visibleDigest(c forge.Comment) string { return forge.Digest(markdown.Visible(c.Body)) }

// rememberText records a comment's present text as the one that edits are compared with.
func (s *pullStep) rememberText(c forge.Comment) {
	text := s.tracker.Texts[c.Key()]
	text.Digest = visibleDigest(c)
	text.Updated = c.UpdatedAt
	text.Pending = stableValue{}
	text.InReview = c.Kind != forge.Conversation
	text.Bot = c.Bot
	s.tracker.Texts[c.Key()] = text
}

// editFacts returns a fact if the visible text of a known comment has changed, and the new text has settled.
func (s *pullStep) editFacts(d discussion, c forge.Comment) []fact {
	text, remembered := s.tracker.Texts[c.Key()]
	if !remembered && s.editedSinceLastRead(c) {
		text = commentText{Digest: unknownText}
		remembered = true
	}

	digest := visibleDigest(c)
	if !remembered || digest == text.Digest || s.isFirstRead || s.deliveredElsewhere(c) {
		s.rememberText(c)
		return nil
	}

	unchangedFor := text.Pending.observe(digest, s.now)
	if c.Edited && c.UpdatedAt.After(text.Updated) {
		// Going by the forge's time of the edit saves a second read.
		unchangedFor = max(unchangedFor, s.pull.Now.Sub(c.UpdatedAt))
	}

	// An undelivered event gets the new text at once. Once the pull request has ended there may be no further read.
	replaces := s.rules.Undelivered[c.Key()].Type == event.NewComment
	if unchangedFor < s.rules.Settle && !replaces && s.pull.State == forge.PullOpen {
		s.tracker.Texts[c.Key()] = text
		return nil
	}

	text.Edits++
	key := fmt.Sprint(editPrefix, c.Key(), " ", digest, " ", c.UpdatedAt.Unix(), " ", text.Edits)
	f := s.commentFact(d, c, key)
	f.Event = f.Event.With(event.FlagEdited)
	f.Event.Summary = "a comment on " + s.label() + " was edited"
	f.Replaces = replaces
	f.findings = nil

	if !replaces {
		text.Delivered = text.Digest
	}
	reverted := replaces && digest == text.Delivered
	wakingEdits := s.countWakingEdit(&text, c, f, reverted)
	f.passive = reverted || wakingEdits > maxWakingEdits

	s.tracker.Texts[c.Key()] = text
	s.rememberText(c)
	return []fact{f}
}

// countWakingEdit counts an edit in text if it would wake the agent one more time. It returns how many
// edits of the same kind, progress updates or others, have done so on the present head.
func (s *pullStep) countWakingEdit(text *commentText, c forge.Comment, edit fact, reverted bool) int {
	if text.Head != s.pull.Head {
		text.Head = s.pull.Head
		text.Waking = 0
		text.WakingProgress = 0
	}

	count := &text.Waking
	isProgressUpdate := edit.noise || (c.Bot && markdown.HasOpenTask(c.Body))
	if isProgressUpdate {
		count = &text.WakingProgress
	}

	wakesAlready := edit.Replaces && !s.rules.Undelivered[c.Key()].Passive()
	if !reverted && !wakesAlready && s.wakesForComment(edit.noise) {
		*count++
	}
	return *count
}

// wakesForComment reports whether any watch would wake the agent for a comment.
func (s *pullStep) wakesForComment(noise bool) bool {
	return slices.ContainsFunc(s.watches, func(w Watch) bool {
		return w.Started && s.wants(w, event.NewComment) && (w.Kind == Plain || !noise)
	})
}

// deliveredElsewhere reports whether an undelivered review or thread event will wake the agent
// with a comment's new text, and no watch waits for the edit itself.
func (s *pullStep) deliveredElsewhere(c forge.Comment) bool {
	undelivered, quoted := s.rules.Undelivered[c.Key()]
	if !quoted || undelivered.Type == event.NewComment || undelivered.Passive() || s.watchesEveryComment() {
		return false
	}
	if undelivered.Type != event.Threads {
		return true
	}

	// An event about threads is dropped if its new threads go away, so it cannot be relied on for an older one.
	return slices.ContainsFunc(newThreads(undelivered), func(thread event.Thread) bool {
		return forge.CommentKey(thread.URL) == c.Key()
	})
}

// editedSinceLastRead reports whether a comment's time shows an edit since the last read.
// It is for comments whose text is not remembered.
func (s *pullStep) editedSinceLastRead(c forge.Comment) bool {
	// A tracker that has no texts yet was last brought up to date at Changed.
	return c.Kind == forge.Conversation && c.Edited && c.UpdatedAt.After(cmp.Or(s.tracker.NewestText, s.tracker.Changed))
}

// editedThisSecond reports whether a further edit could bear the same time, and so leave the stamp as it is.
func (s *pullStep) editedThisSecond(c forge.Comment) bool {
	return c.Edited && s.pull.Now.Sub(c.UpdatedAt).Abs() < time.Second
}

// watchesEveryComment reports whether a watch has asked for comments by name, noise included.
func (s *pullStep) watchesEveryComment() bool {
	return slices.ContainsFunc(s.watches, func(w Watch) bool { return slices.Contains(w.On, event.NewComment) })
}

// EditsPending reports whether the text of some comment has yet to settle, so that
// the next read must include the discussion.
func (t Tracker) EditsPending() bool {
	for _, text := range t.Texts {
		if text.Pending.Value != "" {
			return true
		}
	}
	return false
}

// pruneTexts records that the whole discussion has been read, and forgets all but the newest texts.
func (s *pullStep) pruneTexts(d discussion) {
	s.tracker.HasTexts = true
	for _, c := range s.pull.Talk.Comments {
		if c.UpdatedAt.After(s.tracker.NewestText) {
			s.tracker.NewestText = c.UpdatedAt
		}
	}

	var forgettable []string
	for _, key := range slices.Sorted(maps.Keys(s.tracker.Texts)) {
		text := s.tracker.Texts[key]
		if _, present := d.comments[key]; !present {
			text.Pending = stableValue{} // it was deleted while it settled
			s.tracker.Texts[key] = text
		}
		if text.Pending.Value == "" && !text.InReview {
			forgettable = append(forgettable, key)
		}
	}

	newestFirst := func(a, b string) int { return s.tracker.Texts[b].Updated.Compare(s.tracker.Texts[a].Updated) }
	slices.SortStableFunc(forgettable, newestFirst)
	for rank, key := range forgettable {
		text := s.tracker.Texts[key]
		expired := !text.Bot && s.pull.Now.Sub(text.Updated) > personTextLifetime
		if rank >= maxTexts || (rank >= minTexts && expired) {
			delete(s.tracker.Texts, key)
		}
	}
}
