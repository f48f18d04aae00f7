package ghext

import (
	"context"
	"errors"
	"slices"
	"time"

	"gh-monitor/cycle/forge"
)

// maxNodes is how many ids GitHub takes in one query.
const maxNodes = 100

// editsField returns the field that lists the edits of a node of that type.
func editsField(typeName string) connectionField {
	return connectionField{parentType: typeName, field: "userContentEdits", nodes: "editor " + actorFields}
}

// authorshipFields asks for the text and its editors together, so that no edit can fall between them.
var authorshipFields = `__typename
... on Comment { id body lastEditedAt includesCreatedEdit author ` + actorFields +
	` editor ` + actorFields + ` ` + editsField("Comment").first(100) + ` }
... on PullRequestReviewComment { commentState: state }
... on PullRequestReview { reviewState: state }`

type authorshipNode struct {
	TypeName                  string `json:"__typename"`
	ID, Body                  string
	LastEditedAt              time.Time
	IncludesCreatedEdit       bool
	Author, Editor            *actor
	UserContentEdits          connection[struct{ Editor *actor }]
	CommentState, ReviewState string
}

func (n authorshipNode) toAuthorship() forge.Authorship {
	var editors []string
	for _, edit := range n.UserContentEdits.Nodes {
		editors = append(editors, edit.Editor.name())
	}
	// The history lists the first writing as one more edit by the author.
	if i := slices.Index(editors, n.Author.name()); i >= 0 && n.IncludesCreatedEdit {
		editors = slices.Delete(editors, i, i+1)
	}
	if !n.LastEditedAt.IsZero() {
		editors = append(editors, n.Editor.name())
	}

	slices.Sort(editors)
	return forge.Authorship{
		Body:    n.Body,
		Edited:  len(editors) > 0,
		Editors: slices.Compact(editors),
		Draft:   n.CommentState == "PENDING" || n.ReviewState == "PENDING",
	}
}

// Verify returns the present text of each comment and who has edited it, by key. It leaves out those
// that are deleted.
func (a *adapter) Verify(
	ctx context.Context, repo forge.Repo, comments []forge.Comment,
) (map[string]forge.Authorship, error) {
	nodes, err := commentNodes[authorshipNode](ctx, a, repo, "check who edited comments", authorshipFields, comments)
	// REST cannot name editors, so a short throttle is waited out.
	if graphQLUnavailable(err) && !errors.Is(err, errGraphQLThrottled) {
		return a.verifyByREST(ctx, repo, comments)
	}
	if err != nil {
		return nil, err
	}

	verified := make(map[string]forge.Authorship, len(nodes))
	for key, node := range nodes {
		if err := node.UserContentEdits.readRemaining(ctx, a, editsField(node.TypeName), node.ID); err != nil {
			return nil, err
		}
		verified[key] = node.toAuthorship()
	}
	return verified, nil
}

// commentNodes reads fields of each comment that still exists, by key.
func commentNodes[T any](
	ctx context.Context, a *adapter, repo forge.Repo, action, fields string, comments []forge.Comment,
) (map[string]*T, error) {
	if len(comments) == 0 {
		return nil, nil
	}
	if err := a.requireGraphQL(ctx, action); err != nil {
		return nil, err
	}

	comments, err := a.withNodeIDs(ctx, repo, comments)
	if err != nil {
		return nil, err
	}

	text := "query Comments($ids: [ID!]!) { nodes(ids: $ids) { " + fields + " } }"
	gone := func(f graphQLError) bool { return f.notFound() && len(f.Path) == 2 }
	found := map[string]*T{}
	for batch := range slices.Chunk(comments, maxNodes) {
		ids := forge.MapSlice(batch, func(c forge.Comment) string { return c.NodeID })
		got, err := queryData[struct{ Nodes []*T }](ctx, a, action, text, variables{"ids": ids}, gone)
		if err != nil {
			return nil, err
		}
		if len(got.Nodes) != len(batch) {
			return nil, forge.Cannot(forge.Unavailable, adviceTryLater, action,
				"%d answers came for %d comments", len(got.Nodes), len(batch))
		}
		for i, node := range got.Nodes {
			if node != nil {
				found[batch[i].Key()] = node
			}
		}
	}
	return found, nil
}

// withNodeIDs fills in the NodeID of the comments that lack one, at a request for each. It leaves out
// those of them that are deleted.
func (a *adapter) withNodeIDs(ctx context.Context, repo forge.Repo, comments []forge.Comment) ([]forge.Comment, error) {
	var known []forge.Comment
	for _, c := range comments {
		if c.NodeID == "" {
			req := request{action: "read a comment on " + itemName(repo, c.Number), path: commentPath(c.Ref)}
			read, _, err := fetch[restComment](ctx, a, repo, req)
			if forge.Is(err, forge.NotFound) {
				continue
			}
			if err != nil {
				return nil, err
			}
			c.NodeID = read.NodeID
		}
		known = append(known, c)
	}
	return known, nil
}
