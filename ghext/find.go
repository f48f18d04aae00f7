package ghext

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"gh-monitor/cycle/forge"
)

var _ forge.CommentFinder = (*adapter)(nil)

// findBatchSize is how many items one query looks into.
const findBatchSize = 50

// What is asked of an item. The conversations of a batch cost a point together,
// and the review threads of five pull requests another.
const (
	findInConversation = "comments(last: 100) { nodes { fullDatabaseId } }"
	findInThreads      = "reviewThreads(last: 20) { nodes { comments(last: 20) { nodes { fullDatabaseId } } } }"
	findItemFields     = "number repository { databaseId }"
)

// commentFinder looks for comments among the latest of their items.
type commentFinder struct {
	adapter *adapter
	repo    forge.Repo
	wanted  map[int][]forge.Ref // by item
	found   map[string]bool     // by key
}

// FindComments reports which of the comments it could confirm still exist, by key. With an error, it
// returns what it had found so far. Without GraphQL it finds nothing, which leaves the caller to read
// the threads.
func (a *adapter) FindComments(
	ctx context.Context, repo forge.Repo, comments []forge.Comment,
) (map[string]bool, error) {
	f := commentFinder{adapter: a, repo: repo, wanted: map[int][]forge.Ref{}, found: map[string]bool{}}
	for _, c := range comments {
		// A number that does not fit GraphQL's Int would fail its whole batch.
		if c.Kind != forge.ReviewBody && c.Number > 0 && c.Number <= math.MaxInt32 {
			f.wanted[c.Number] = append(f.wanted[c.Number], c.Ref)
		}
	}

	numbers := slices.Sorted(maps.Keys(f.wanted))
	size := findBatchSize
	for len(numbers) > 0 {
		batch := numbers[:min(size, len(numbers))]
		err := a.queryByName(ctx, repo, func(name forge.Repo) (int64, error) { return f.search(ctx, name, batch) })
		switch {
		case errors.Is(err, errTooHeavy) && len(batch) > 1:
			size = (len(batch) + 1) / 2
		case graphQLUnavailable(err):
			return f.found, nil
		case err != nil:
			return f.found, err
		default:
			numbers = numbers[len(batch):]
		}
	}
	return f.found, nil
}

// search looks for the wanted comments in some items, and returns the id of the repository that answered.
func (f commentFinder) search(ctx context.Context, name forge.Repo, numbers []int) (repoID int64, err error) {
	action := "look for comments in " + f.repo.Path()
	vars := variables{"owner": name.Owner, "name": name.Name}
	inOneItem := func(e graphQLError) bool { return len(e.Path) > 1 }
	got, err := queryData[rawRepository](ctx, f.adapter, action, f.query(numbers), vars, inOneItem)
	if err != nil {
		return 0, err
	}

	repository := gjson.ParseBytes(got.Repository).Map()
	repoID = repository["databaseId"].Int()
	if repoID == 0 || f.adapter.missedPinnedRepo(f.repo, repoID) {
		return repoID, nil
	}

	for _, number := range numbers {
		item := repository[itemAlias(number)]
		// If GitHub follows a transfer, the item names another repository.
		if item.Get("number").Int() == int64(number) && item.Get("repository.databaseId").Int() == repoID {
			f.confirm(number, forge.Description, item.Get("number"))
			f.confirm(number, forge.Conversation, item.Get("comments.nodes.#.fullDatabaseId"))
			inlineIDs := item.Get("reviewThreads.nodes.#.comments.nodes.#.fullDatabaseId|@flatten")
			f.confirm(number, forge.Inline, inlineIDs)
		}
	}
	return repoID, nil
}

// confirm records the wanted comments of one item and kind that are among ids.
func (f commentFinder) confirm(number int, kind forge.Kind, ids gjson.Result) {
	listed := map[int64]bool{}
	for _, id := range ids.Array() {
		listed[id.Int()] = true
	}
	for _, ref := range f.wanted[number] {
		if ref.Kind == kind && ref.ID != 0 && listed[ref.ID] {
			f.found[ref.Key()] = true
		}
	}
}

// query returns the query for the ids of the latest comments of some items.
func (f commentFinder) query(numbers []int) string {
	var text strings.Builder
	text.WriteString("query Find($owner: String!, $name: String!) { repository(owner: $owner, name: $name) { databaseId\n")
	for _, number := range numbers {
		var threads string
		if slices.ContainsFunc(f.wanted[number], func(ref forge.Ref) bool { return ref.Kind == forge.Inline }) {
			threads = findInThreads
		}
		fields := findItemFields + " " + findInConversation
		fmt.Fprintf(&text, "%s: issueOrPullRequest(number: %d) { ... on Issue { %s } ... on PullRequest { %s %s } }\n",
			itemAlias(number), number, fields, fields, threads)
	}
	text.WriteString("} }")
	return text.String()
}

func itemAlias(number int) string { return fmt.Sprint("i", number) }
