package ghext

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/tidwall/gjson"

	"gh-monitor/cycle/forge"
)

// pullResult is the part of a batch query's response that concerns one pull request.
type pullResult[T any] struct {
	action string         // completes "cannot …"
	node   *T             // nil if the response lacks the pull request
	errors []graphQLError // those that concern this pull request
	err    error          // set if the whole request failed
	now    time.Time      // the forge's clock
	// repoID is the id of the repository that answered a lookup by name, or zero.
	repoID int64
}

// validate returns an error if the pull request is missing, or has a GraphQL error that tolerate does
// not accept.
func (r pullResult[T]) validate(tolerate func(graphQLError) bool) error {
	if r.err != nil {
		return r.err
	}
	err := firstError(r.action, r.errors, tolerate)
	switch {
	case err == nil && r.node == nil:
		return forge.Cannot(forge.Unavailable, adviceTryLater, r.action, "GitHub left it out of its answer")
	case r.node != nil && forge.Is(err, forge.NotFound, forge.Forbidden):
		// The pull request itself is there, and its watch must not end.
		return forge.Errorf(forge.Unavailable, "", "%w", err)
	}
	return err
}

// readPulls reads the given fields of each pull request, in batches of up to maxSize. When GitHub gives
// up on a batch, the size is halved. A pull request that is too heavy even alone is skipped; two in a
// row mean an outage, and the rest are not asked for. What it learns about sizes is cached for later
// reads, except in an outage.
func readPulls[T any](
	ctx context.Context, a *adapter, queries []forge.PullQuery, fields string, maxSize int,
) []pullResult[T] {
	limits := loadBatchLimits(a.env, fields, queries)
	results := make([]pullResult[T], 0, len(queries))
	size := maxSize
	skippedLast := false
	var halved []forge.PullQuery // the last batch that was too heavy, unless one pull request was the cause

	for len(results) < len(queries) {
		remaining := queries[len(results):]
		batch := limits.firstBatch(remaining, size)
		got, err := readBatch[T](ctx, a, batch, fields)
		tooHeavy := errors.Is(err, errTooHeavy)

		switch {
		case err == nil:
			if skippedLast {
				limits.saveAlone(queries[len(results)-1])
				size = maxSize
				skippedLast = false
			}
			results = append(results, got...)
		case tooHeavy && len(batch) > 1:
			size = (len(batch) + 1) / 2
			halved = batch
		case tooHeavy && !skippedLast:
			results = append(results, pullResult[T]{err: err})
			skippedLast = true
			halved = nil
		default:
			if forge.TimedOut(err) {
				// The halving used up the time, so the next read starts from the smaller size.
				limits.saveSize(halved, size)
			}
			return append(results, slices.Repeat([]pullResult[T]{{err: err}}, len(remaining))...)
		}
	}

	limits.saveSize(halved, size)
	if skippedLast && len(queries) > 1 {
		limits.saveAlone(queries[len(queries)-1])
	}
	return results
}

// readBatch reads a batch of pull requests in one query. It makes more only if the name of a pinned
// repository has stopped leading to it.
func readBatch[T any](
	ctx context.Context, a *adapter, batch []forge.PullQuery, fields string,
) ([]pullResult[T], error) {
	asked := slices.Clone(batch)
	for i, q := range batch {
		if q.ID == "" {
			asked[i].Repo = a.lastKnownName(q.Repo)
		}
	}

	reads, err := queryBatch[T](ctx, a, asked, fields)
	if err != nil {
		return nil, err
	}

	for i, q := range batch {
		if q.ID == "" && a.missedPinnedRepo(q.Repo, reads[i].repoID) {
			reads[i] = readRenamedPull[T](ctx, a, q, fields)
		}
	}
	return reads, nil
}

// readRenamedPull reads one pull request of a pinned repository under its present name.
func readRenamedPull[T any](ctx context.Context, a *adapter, q forge.PullQuery, fields string) pullResult[T] {
	var read pullResult[T]
	err := a.queryByName(ctx, q.Repo, func(name forge.Repo) (int64, error) {
		reads, err := queryBatch[T](ctx, a, []forge.PullQuery{{Repo: name, Number: q.Number}}, fields)
		if err != nil {
			return 0, err
		}
		read = reads[0]
		return read.repoID, nil
	})
	if err != nil {
		return pullResult[T]{err: err}
	}
	return read
}

// queryBatch sends the query for a batch, and splits its data and errors by pull request.
func queryBatch[T any](
	ctx context.Context, a *adapter, batch []forge.PullQuery, fields string,
) ([]pullResult[T], error) {
	text, vars, paths := buildBatchQuery(batch, fields)
	got, err := queryPartial[map[string]json.RawMessage](ctx, a, "read pull requests", text, vars)
	if err != nil {
		return nil, err
	}

	results := make([]pullResult[T], len(batch))
	for i, path := range paths {
		result := &results[i]
		result.action = "read " + itemName(batch[i].Repo, batch[i].Number)
		result.now = got.now
		for _, e := range got.Errors {
			if path.isAffectedBy(e) {
				result.errors = append(result.errors, e)
			}
		}

		root := (*got.Data)[path.root]
		if batch[i].ID == "" {
			result.repoID = gjson.GetBytes(root, "databaseId").Int()
		}
		if raw := gjson.GetBytes(root, path.child).Raw; raw != "" {
			if err := json.Unmarshal([]byte(raw), &result.node); err != nil {
				result.err = forge.Cannot(forge.Unavailable, adviceTryLater, result.action, "%w", err)
			}
		}
	}
	return results, nil
}

// pullPath is where a pull request is in the response to a batch query: a top-level field, and a field
// or index below that.
type pullPath struct{ root, child string }

// isAffectedBy reports whether an error is about the pull request, a part of it, or something that contains it.
func (p pullPath) isAffectedBy(e graphQLError) bool {
	own := []string{p.root, p.child}
	other := e.pathElements()
	shared := min(len(own), len(other))
	return slices.Equal(own[:shared], other[:shared])
}

// buildBatchQuery returns the query for a batch, and where each pull request will be in the response.
// It asks by id where there is one, which survives a rename, and by name otherwise.
func buildBatchQuery(batch []forge.PullQuery, fields string) (text string, vars variables, paths []pullPath) {
	const byName = "%[1]s: repository(owner: $%[1]sowner, name: $%[1]sname) " +
		"{ databaseId pullRequest(number: %[2]d) { ...Pull } }"
	var params, roots, ids []string
	vars = variables{}
	for i, q := range batch {
		if q.ID != "" {
			paths = append(paths, pullPath{root: "nodes", child: strconv.Itoa(len(ids))})
			ids = append(ids, q.ID)
			continue
		}

		alias := fmt.Sprint("p", i)
		paths = append(paths, pullPath{root: alias, child: "pullRequest"})
		vars[alias+"owner"] = q.Repo.Owner
		vars[alias+"name"] = q.Repo.Name
		params = append(params, fmt.Sprintf("$%[1]sowner: String!, $%[1]sname: String!", alias))
		// A number too big for GraphQL's Int would fail the whole batch, so the biggest is asked for in
		// its place. That one does not exist either.
		roots = append(roots, fmt.Sprintf(byName, alias, min(q.Number, math.MaxInt32)))
	}
	if ids != nil {
		vars["ids"] = ids
		params = append(params, "$ids: [ID!]!")
		roots = append(roots, "nodes(ids: $ids) { ...Pull }")
	}

	text = buildQuery("Pulls", params, roots) + "\nfragment Pull on PullRequest {\n" + fields + "\n}"
	return text, vars, paths
}
