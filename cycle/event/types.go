package event

import (
	"slices"
	"strings"
)

// Type is the kind of fact that an event stands for.
type Type string

// The types of event.
const (
	Request    Type = "message.request"
	Response   Type = "message.response"
	Status     Type = "message.status"
	Handoff    Type = "message.handoff"
	Done       Type = "message.done"
	Untrusted  Type = "message.untrusted"
	Malformed  Type = "message.malformed"
	Edited     Type = "message.edited"
	Withdrawn  Type = "message.withdrawn"
	Overdue    Type = "request.overdue"
	Abandoned  Type = "request.abandoned"
	ItemOpened Type = "item.opened"
	UserNote   Type = "user.note"

	CIFailed         Type = "pr.ci.failed"
	CIPassed         Type = "pr.ci.passed"
	CICompleted      Type = "pr.ci.completed"
	CIFailing        Type = "pr.ci.failing"
	CIStuck          Type = "pr.ci.stuck"
	NewComment       Type = "pr.new.comment"
	ChangesRequested Type = "pr.review.changes_requested"
	Approved         Type = "pr.review.approved"
	Threads          Type = "pr.review.threads_unresolved"
	Conflict         Type = "pr.merge.conflict"
	ConflictResolved Type = "pr.merge.conflict_resolved"
	Ready            Type = "pr.ready"
	Blocked          Type = "pr.blocked"
	Pushed           Type = "pr.pushed"
	Merged           Type = "pr.merged"
	Closed           Type = "pr.closed"

	RunCompleted Type = "ci.run.completed"
	RunFailed    Type = "ci.run.failed"

	TimeFired  Type = "time.fired"
	WatchEnded Type = "watch.ended"
	Degraded   Type = "monitor.degraded"
	Recovered  Type = "monitor.recovered"
	Stopped    Type = "monitor.stopped"
)

// Types lists every type.
var Types = []Type{
	Request, Response, Status, Handoff, Done, Untrusted, Malformed, Edited, Withdrawn,
	Overdue, Abandoned, ItemOpened, UserNote,
	CIFailed, CIPassed, CICompleted, CIFailing, CIStuck, NewComment, ChangesRequested, Approved, Threads,
	Conflict, ConflictResolved, Ready, Blocked, Pushed, Merged, Closed, RunCompleted, RunFailed,
	TimeFired, WatchEnded, Degraded, Recovered, Stopped,
}

// aliases are the names that other tools use for the same types.
var aliases = map[string]Type{
	"pr.checks.completed":           CICompleted,
	"pr.checks.failed":              CIFailed,
	"pr.checks.failing":             CIFailing,
	"pr.conflict":                   Conflict,
	"pr.mergeable":                  Ready,
	"github.workflow_run.completed": RunCompleted,
	"github.workflow_run.failed":    RunFailed,
}

// Match lists the types that a name, an alias or a pattern ending in * stands for.
func Match(pattern string) []Type {
	pattern = strings.ToLower(strings.TrimSpace(pattern))
	prefix, isWildcard := strings.CutSuffix(pattern, "*")
	matchesName := func(name string) bool {
		return name == pattern || (isWildcard && strings.HasPrefix(name, prefix))
	}

	var matched []Type
	for _, t := range Types {
		if slices.ContainsFunc(t.names(), matchesName) {
			matched = append(matched, t)
		}
	}
	return matched
}

// names returns the type's name and its aliases.
func (t Type) names() []string {
	names := []string{string(t)}
	for alias, aliased := range aliases {
		if aliased == t {
			names = append(names, alias)
		}
	}
	return names
}

// Join returns the types' names with a separator between them.
func Join(types []Type, separator string) string {
	names := make([]string, len(types))
	for i, t := range types {
		names[i] = string(t)
	}
	return strings.Join(names, separator)
}
