package ghext

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"gh-monitor/cycle/forge"
)

// pullWithDiscussion is one response, decoded both as a pull request's state and as its discussion.
type pullWithDiscussion struct {
	pull       pullNode
	discussion discussionNode
}

func (n *pullWithDiscussion) UnmarshalJSON(data []byte) error {
	return errors.Join(json.Unmarshal(data, &n.pull), json.Unmarshal(data, &n.discussion))
}

// readStatesOnce reads the state of each pull request with a given schema. A single one that is known
// to have changed is read together with its discussion, which saves a request. For a batch, that query
// would be too slow.
func (a *adapter) readStatesOnce(ctx context.Context, server schema, queries []forge.PullQuery) []pullResult[pullNode] {
	if len(queries) == 1 && queries[0].Changed && !queries[0].StateOnly {
		read := a.readWithDiscussion(ctx, server, queries[0])
		if !errors.Is(read.err, errTooHeavy) {
			return []pullResult[pullNode]{read}
		}
	}
	return readPulls[pullNode](ctx, a, queries, server.pollFields(), stateBatchSize)
}

// readWithDiscussion reads a pull request's state and its discussion in one query. A snapshot tolerates
// errors only in the state's fields, so one in the discussion still fails it.
func (a *adapter) readWithDiscussion(ctx context.Context, server schema, q forge.PullQuery) pullResult[pullNode] {
	fields := server.stateFields() + "\n" + server.discussionFields()
	reads, err := readBatch[pullWithDiscussion](ctx, a, []forge.PullQuery{q}, fields)
	if err != nil {
		return pullResult[pullNode]{err: err}
	}

	both := reads[0]
	read := pullResult[pullNode]{
		action: both.action,
		errors: both.errors,
		err:    both.err,
		now:    both.now,
		repoID: both.repoID,
	}
	if both.node != nil {
		read.node = &both.node.pull
		read.node.discussion = &both.node.discussion
	}
	return read
}

// readStates reads the state of each pull request, and returns the schema that it was read with. If
// GitHub rejects an optional feature, it caches that and asks again without it.
func (a *adapter) readStates(ctx context.Context, queries []forge.PullQuery) ([]pullResult[pullNode], schema) {
	if len(queries) == 0 {
		return nil, schema{}
	}

	cred, err := a.credential(ctx, "")
	if err != nil {
		return slices.Repeat([]pullResult[pullNode]{{err: err}}, len(queries)), schema{}
	}
	key := "github-schema-" + forge.Digest(a.host, cred.digest)
	server := forge.LoadMemo[schema](a.env.Memo, key)
	if a.env.Clock.Now().After(server.Expires) {
		server = schema{}
	}

	for {
		reads := a.readStatesOnce(ctx, server, queries)
		if !server.addMissingFeature(reads) {
			return reads, server
		}
		server.Expires = a.env.Clock.Now().Add(schemaLifetime)
		// If this write fails, the next read is refused once more.
		forge.StoreMemo(a.env.Memo, key, server)
	}
}
