package ghext

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"gh-monitor/cycle/forge"
)

// Hosted sandboxes let REST through and answer 403 to all of GraphQL. After such an answer
// no process asks for a while, and the wait doubles for as long as the refusals go on.
const (
	firstRefusalWait   = time.Minute
	longestRefusalWait = 16 * time.Minute
)

const adviceAllowGraphQL = "allow it in the sandbox or proxy, or " + adviceCheckRights

// graphQLUnavailable reports whether err says that GraphQL is spent or refused, so that REST is worth a try.
func graphQLUnavailable(err error) bool { return errors.Is(err, forge.ErrPartialAPI) }

// graphQLRefusal is the cached record of GraphQL's last 403 to one credential. It is zero once GraphQL answers.
type graphQLRefusal struct {
	Class forge.Class `json:"class,omitempty"`
	Cause string      `json:"cause,omitempty"`
	Next  string      `json:"next,omitempty"`
	// Message is the server's own. RESTToo is set once REST has been refused in the same words.
	Message string `json:"message,omitempty"`
	RESTToo bool   `json:"rest_too,omitempty"`
	// Until ends the wait, on the local clock. Count is the number of refusals in a row.
	Until time.Time `json:"until,omitzero"`
	Count int       `json:"strikes,omitempty"`
}

func refusalKey(cred credential) string { return "github-graphql-refused-" + cred.digest }

func (r graphQLRefusal) toError(action string) error {
	err := forge.Cannot(r.Class, r.Next, action, "%s", r.Cause)
	err.Err = forge.ErrPartialAPI
	return err
}

// checkGraphQL fails while GraphQL is known to be spent or refused. It makes no request.
func (a *adapter) checkGraphQL(cred credential, action string) error {
	last := forge.LoadMemo[graphQLRefusal](a.env.Memo, refusalKey(cred))
	if forge.InFuture(last.Until, a.env.Clock.Now(), longestRefusalWait) {
		return last.toError(action)
	}
	return a.rateLimiter(cred, graphQLResource).check()
}

// requireGraphQL is checkGraphQL for a caller that would otherwise spend REST requests on preparing a
// query that cannot be sent.
func (a *adapter) requireGraphQL(ctx context.Context, action string) error {
	cred, err := a.credential(ctx, "")
	if err != nil {
		return err
	}
	return a.checkGraphQL(cred, action)
}

// recordRefusal starts a wait and returns an error if a GraphQL response is a 403. A success clears the
// record. A failed cache write only costs a request.
func (a *adapter) recordRefusal(cred credential, action string, r response) error {
	if r.status == http.StatusOK {
		a.clearRefusal(cred)
	}
	if r.status != http.StatusForbidden {
		return nil
	}

	latest := a.describeRefusal(cred, r)
	_ = forge.UpdateMemo(a.env.Memo, refusalKey(cred), func(stored *graphQLRefusal) {
		latest.Count = stored.Count + 1
		latest.RESTToo = stored.RESTToo
		latest.Until = a.env.Clock.Now().Add(forge.Backoff(latest.Count, firstRefusalWait, longestRefusalWait))
		*stored = latest
	})
	return latest.toError(action)
}

// describeRefusal explains a 403. As in statusError, only one in the API's own format says anything
// about the login's rights.
func (a *adapter) describeRefusal(cred credential, r response) graphQLRefusal {
	if r.message() == "" {
		cause := "the answer to GraphQL (HTTP 403) did not come from the GitHub API"
		return graphQLRefusal{Class: forge.Unavailable, Cause: cause, Next: adviceCheckProxy}
	}
	next := forbiddenAdvice(r.header)
	if next == adviceCheckRights {
		next = adviceAllowGraphQL
	}
	message := r.redactedMessage(cred)
	cause := fmt.Sprintf("%s refuses GraphQL with HTTP 403, %.160q", a.host, message)
	return graphQLRefusal{Class: forge.Forbidden, Cause: cause, Next: next, Message: message}
}

// recordRESTResponse ends the wait for GraphQL early if the whole API was refused and REST now answers again.
func (a *adapter) recordRESTResponse(cred credential, r response) {
	last := forge.LoadMemo[graphQLRefusal](a.env.Memo, refusalKey(cred))
	refusedAlike := last.Count > 0 && r.status == http.StatusForbidden && r.redactedMessage(cred) == last.Message
	answered := r.status == http.StatusOK || r.notModified()
	switch {
	case refusedAlike && !last.RESTToo:
		_ = forge.UpdateMemo(a.env.Memo, refusalKey(cred), func(stored *graphQLRefusal) { stored.RESTToo = true })
	case answered && last.RESTToo:
		a.clearRefusal(cred)
	}
}

// clearRefusal lets the next GraphQL request through.
func (a *adapter) clearRefusal(cred credential) {
	if forge.LoadMemo[graphQLRefusal](a.env.Memo, refusalKey(cred)).Count > 0 {
		forge.StoreMemo(a.env.Memo, refusalKey(cred), graphQLRefusal{})
	}
}
