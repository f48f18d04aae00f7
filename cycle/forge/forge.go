// Package forge is the boundary between the engine and a forge, which is a code host such as GitHub. It defines
// the data that crosses the boundary, the interfaces that an adapter implements and the classes of error that it
// reports. It also has what all adapters share: paging, back-off, budgets and log excerpts. Start at Client.
//
// Text crosses the boundary exactly as the forge stores it. Times are UTC and come from the
// forge's clock. A list is either complete or an error.
package forge

import (
	"context"
	"strings"
	"time"
)

// Limits on what an adapter accepts from a forge.
const (
	// RequestTimeout bounds one request, so that a silent server cannot hang a cycle.
	RequestTimeout = 30 * time.Second
	// MaxResponse bounds one response body, in bytes.
	MaxResponse = 64 << 20
)

// Client is one login on one host. It is safe for concurrent use, and building
// one makes no request.
type Client struct {
	Can     Capabilities
	Account Account
	Threads Threads
	Bus     Bus // nil where comments cannot carry messages
	Pulls   Pulls
	Runs    Runs
	Hooks   Hooks
}

// Capabilities says what a forge supports, and how often it may be read.
type Capabilities struct {
	Name string // the lower-case word for the forge in settings and notices
	// NoBus says why Client.Bus is nil.
	NoBus string
	// MaxBody is the longest comment to post, in characters.
	MaxBody int
	// ReadLag is how long a write may stay invisible to reads.
	ReadLag time.Duration
	// Drafts is set where a conversation comment may be published long after its creation.
	Drafts bool
	// Parallel is set where reads may run side by side.
	Parallel bool
	// Metered forges charge every request to a small budget, so a plain cycle
	// reads a watch before it is due only while most of that is left.
	Metered bool
	// MaxPulls and MaxRuns cap the watched pull requests and runs on one
	// machine. Zero means no cap beyond the settings.
	MaxPulls, MaxRuns int
	// PullEvery, RunEvery and IdleRunEvery are the shortest gaps between reads of
	// a pull request, of a run in progress and of a workflow with none.
	PullEvery, RunEvery, IdleRunEvery time.Duration
}

// Account has the calls that concern the authenticated login, not the content of a repository.
type Account interface {
	// Login returns the name of the authenticated account. It is remembered for each
	// credential, so only the first call on a machine makes a request.
	Login(ctx context.Context) (string, error)
	// Resolve looks a repository up. It always asks the forge, and follows a rename.
	Resolve(ctx context.Context, repo Repo) (RepoInfo, error)
	// Quota returns the last known state of the budget that pays for source. It makes
	// no request, and reports false when there is no budget or it has reset.
	Quota(source Source) (Quota, bool)
	// Diagnose checks the program, credential and scopes that the adapter needs.
	Diagnose(ctx context.Context, repo Repo) []Finding
}

// Repo names a repository. Every method follows a rename, so an old name works.
type Repo struct {
	Host  string `json:"host"` // lower case, with the port if it has one
	Owner string `json:"owner"`
	Name  string `json:"name"`
}

// String returns HOST/OWNER/NAME.
func (r Repo) String() string { return r.Host + "/" + r.Path() }

// Path returns OWNER/NAME.
func (r Repo) Path() string { return r.Owner + "/" + r.Name }

// Key returns the name in lower case, so that it is the same for every spelling.
func (r Repo) Key() string { return strings.ToLower(r.String()) }

// RepoInfo is a repository as the forge knows it.
type RepoInfo struct {
	Repo Repo   // its current name
	ID   string // survives a rename
	Now  time.Time
}

// Source is a kind of read, for asking what budget pays for it.
type Source string

// The sources.
const (
	SourceBus   Source = "bus"
	SourcePulls Source = "pulls"
	SourceRuns  Source = "runs"
)

// Quota is a request budget.
type Quota struct {
	Name      string    `json:"name"`
	Limit     int       `json:"limit"`
	Remaining int       `json:"remaining"`
	Reset     time.Time `json:"reset"` // on the local clock
}

// Finding is one line of a diagnosis. It is a failure when Fix is set.
type Finding struct {
	Check  string `json:"check"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}
