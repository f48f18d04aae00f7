package watch

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge"
)

// Tracker is what an agent remembers of one pull request. All of the agent's watches on that
// pull request share it, and it outlives them, so that no fact is reported twice.
type Tracker struct {
	ID    string          `json:"id"`
	URL   string          `json:"url"`
	State forge.PullState `json:"state"`
	Head  string          `json:"head"`
	// Stamp is the version of the discussion that has been dealt with. Clearing it forces a full read.
	Stamp string `json:"stamp,omitempty"`
	// Changed is when a read last showed something new.
	Changed time.Time `json:"changed"`

	// Pushes counts the new heads that a watch has seen. LastPush is when a read last showed one.
	Pushes   int       `json:"pushes,omitempty"`
	LastPush time.Time `json:"last_push,omitzero"`

	// Checks is a digest of the head's checks.
	Checks stableValue `json:"checks,omitzero"`
	// Doubt is the head and base for which the forge answers forge.MergeDoubtful.
	Doubt stableValue `json:"doubt,omitzero"`
	// HadChecks is set once any head has had a check.
	HadChecks bool `json:"had_checks,omitempty"`
	// Verdict is the last settled result of the checks on Head, and Flips is how often that has changed.
	Verdict forge.CheckState `json:"verdict,omitempty"`
	Flips   int              `json:"flips,omitempty"`

	// Holding lists the conditions that are true at present, such as "conflict" or "thread ID". Lapses
	// counts how often each has stopped being true, so that one that comes back is a new fact.
	Holding []string       `json:"holding,omitempty"`
	Lapses  map[string]int `json:"lapses,omitempty"`

	// Approvals holds, by reviewer, the approvals that count and those whose dismissal is yet to be reported.
	Approvals map[string]approval `json:"approvals,omitempty"`
	// Removal is the last removal from the merge queue.
	Removal queueRemoval `json:"removal,omitzero"`

	// HasTexts is set once a read of the whole discussion has filled in the rest of this group.
	HasTexts bool `json:"has_texts,omitempty"`
	// Texts is keyed by comment. NewestText is the time of the last change to any comment.
	Texts      map[string]commentText `json:"texts,omitempty"`
	NewestText time.Time              `json:"newest_text,omitzero"`
	// OpenThreads lists the first MaxListed unresolved threads, without their text.
	OpenThreads     []event.Thread `json:"open_threads,omitempty"`
	OpenThreadCount int            `json:"open_thread_count,omitempty"`

	// Receipts holds the receipts whose posts no read has shown yet.
	Receipts []Receipt `json:"receipts,omitempty"`
	// Posts holds what the agent's login has recently written, by comment key.
	Posts map[string]loginPost `json:"posts,omitempty"`

	// Heard is a cutoff: a conversation comment created before it counts as reported, with no entry in Told.
	Heard time.Time `json:"heard,omitzero"`
	// Told holds the keys of the facts that have been reported, and to whom.
	Told map[string]event.Audience `json:"told,omitempty"`
	// Strikes holds the agent's attempts at fixing each finding: a check, a thread or a reviewer's change request.
	Strikes map[string][]event.Attempt `json:"strikes,omitempty"`
	// Rounds counts the reviews that automatic feedback has brought to the agent.
	Rounds int `json:"rounds,omitempty"`
}

// stableValue is a value and the time since which it has been unchanged.
type stableValue struct {
	Value string    `json:"value"`
	Since time.Time `json:"since"`
}

// observe records the present value, and returns how long it has been unchanged.
func (s *stableValue) observe(value string, now time.Time) time.Duration {
	clockWentBack := s.Since.After(now)
	if s.Value != value || clockWentBack {
		*s = stableValue{Value: value, Since: now}
	}
	return now.Sub(s.Since)
}

// clone returns a copy whose maps and slices can be changed without affecting t.
func (t Tracker) clone() Tracker {
	t.Holding = slices.Clone(t.Holding)
	t.Lapses = cloneMap(t.Lapses)
	t.Approvals = cloneMap(t.Approvals)
	t.Texts = cloneMap(t.Texts)
	t.Receipts = slices.Clone(t.Receipts)
	t.Posts = cloneMap(t.Posts)
	t.Told = cloneMap(t.Told)
	t.Strikes = cloneMap(t.Strikes)
	return t
}

// showsActivitySince reports whether the head, the discussion, the state or the checks differ from before.
func (t Tracker) showsActivitySince(before Tracker) bool {
	return t.Head != before.Head ||
		t.Stamp != before.Stamp ||
		t.State != before.State ||
		t.Checks.Value != before.Checks.Value
}

// Handover returns the tracker for the next agent that gets feedback on the pull request. It keeps what
// was reported to the user and the count of review rounds, and drops what concerned only this agent.
func (t Tracker) Handover() Tracker {
	t = t.clone()
	t.Strikes = nil
	t.Receipts = nil
	t.Posts = nil
	maps.DeleteFunc(t.Told, func(_ string, to event.Audience) bool { return to != event.User })
	return t
}

// wasReported reports whether the fact with this key has been reported to anyone.
func (t *Tracker) wasReported(key string) bool { return t.Told[key] != "" }

// setConditions replaces the conditions that begin with prefix, and counts a lapse for each one that is gone.
func (t *Tracker) setConditions(prefix string, conditions ...string) {
	for _, old := range t.Holding {
		if strings.HasPrefix(old, prefix) && !slices.Contains(conditions, old) {
			t.Lapses[old]++
		}
	}

	t.Holding = slices.DeleteFunc(t.Holding, func(old string) bool { return strings.HasPrefix(old, prefix) })
	t.Holding = append(t.Holding, conditions...)
	slices.Sort(t.Holding)
}

func (t *Tracker) setCondition(condition string) { t.setConditions(condition, condition) }

func (t *Tracker) clearCondition(condition string) { t.setConditions(condition) }

func (t *Tracker) hasCondition(condition string) bool { return slices.Contains(t.Holding, condition) }

// occurrenceKey returns a fact key that stays the same for as long as the condition is true without a break.
func (t *Tracker) occurrenceKey(condition string) string {
	return fmt.Sprintf("%s/%d", condition, t.Lapses[condition])
}
