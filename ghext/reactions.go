package ghext

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"gh-monitor/cycle/forge"
)

var _ forge.MarkLister = (*adapter)(nil)

var reviewEyesField = connectionField{
	parentType: "PullRequestReview",
	field:      "reactions",
	args:       ", content: EYES",
	nodes:      "user " + actorFields,
}

// reaction is an emoji on a comment, as either API gives it.
type reaction struct{ User *actor }

func (r reaction) login() string { return r.User.name() }

// MarkedBy lists the logins that have put a 👀 on a comment. It costs a request for each 100 logins, and
// one more for a review's summary.
func (a *adapter) MarkedBy(ctx context.Context, repo forge.Repo, comment forge.Ref) ([]string, error) {
	if comment.Kind == forge.ReviewBody {
		return a.reviewMarkedBy(ctx, repo, comment)
	}
	noun := fmt.Sprintf("reactions to a comment on #%d", comment.Number)
	reactions, err := listAll[reaction](ctx, a, repo, noun, commentPath(comment)+"/reactions?content=eyes&")
	if err != nil {
		return nil, err
	}
	return forge.MapSlice(reactions, reaction.login), nil
}

// reviewMarkedBy is MarkedBy for a review's summary, whose reactions only GraphQL shows.
func (a *adapter) reviewMarkedBy(ctx context.Context, repo forge.Repo, review forge.Ref) ([]string, error) {
	type reviewNode struct {
		ID        string
		Reactions connection[reaction]
	}
	action := "read the reactions to a review on " + itemName(repo, review.Number)
	fields := "... on PullRequestReview { id " + reviewEyesField.first(100) + " }"
	nodes, err := commentNodes[reviewNode](ctx, a, repo, action, fields, []forge.Comment{{Ref: review}})
	if err != nil {
		return nil, err
	}

	node, found := nodes[review.Key()]
	if !found {
		return nil, forge.Cannot(forge.NotFound, adviceCheckAccess, action, "GitHub does not show that review")
	}

	if err := node.Reactions.readRemaining(ctx, a, reviewEyesField, node.ID); err != nil {
		return nil, err
	}
	return forge.MapSlice(node.Reactions.Nodes, reaction.login), nil
}

type reactionGroup struct {
	Content          string
	ViewerHasReacted bool
}

// ownEyes is the reaction group of a comment that bears this login's 👀.
var ownEyes = reactionGroup{Content: "EYES", ViewerHasReacted: true}

// Marked reports which of the comments bear this login's 👀, by key.
func (a *adapter) Marked(ctx context.Context, repo forge.Repo, comments []forge.Comment) (map[string]bool, error) {
	// A description comes without a count of its reactions.
	candidates := slices.DeleteFunc(slices.Clone(comments), func(c forge.Comment) bool {
		return c.Eyes == 0 && c.Kind != forge.Description
	})
	nodes, err := commentNodes[struct{ ReactionGroups []reactionGroup }](ctx, a, repo, "read reactions",
		"... on Reactable { reactionGroups { content viewerHasReacted } }", candidates)
	if graphQLUnavailable(err) {
		return a.markedByREST(ctx, repo, candidates)
	}
	if err != nil {
		return nil, err
	}

	marked := map[string]bool{}
	for key, node := range nodes {
		if slices.Contains(node.ReactionGroups, ownEyes) {
			marked[key] = true
		}
	}
	return marked, nil
}

// marksFields asks for the reactors, since a reaction's own user is null for an App.
const marksFields = "... on Reactable { reactionGroups { content reactors(first: 100) { nodes { " +
	"__typename ... on User { login } ... on Bot { login } } } } }"

// MarksOn lists the logins that have put a 👀 on each of the comments, by key. It costs a query for each
// 100 comments.
func (a *adapter) MarksOn(ctx context.Context, repo forge.Repo, comments []forge.Comment) (map[string][]string, error) {
	nodes, err := commentNodes[struct {
		ReactionGroups []struct {
			Content  string
			Reactors connection[*actor]
		}
	}](ctx, a, repo, "read reactions", marksFields, comments)

	marks := map[string][]string{}
	for key, node := range nodes {
		for _, group := range node.ReactionGroups {
			if group.Content == ownEyes.Content {
				marks[key] = forge.MapSlice(group.Reactors.Nodes, (*actor).name)
			}
		}
	}
	return marks, err
}

// Mark adds this login's 👀 to a comment.
func (a *adapter) Mark(ctx context.Context, repo forge.Repo, comment forge.Ref) error {
	if comment.Kind == forge.ReviewBody {
		return a.markReview(ctx, repo, comment)
	}
	_, err := a.sendEffect(ctx, repo, request{
		action: "react to a comment on " + itemName(repo, comment.Number),
		method: http.MethodPost,
		path:   commentPath(comment) + "/reactions",
		body: struct {
			Content string `json:"content"`
		}{Content: "eyes"},
	})
	return err
}

// markReview adds the 👀 to a review's summary. Only GraphQL can, and it needs the review's node id.
func (a *adapter) markReview(ctx context.Context, repo forge.Repo, review forge.Ref) error {
	action := "react to a review on " + itemName(repo, review.Number)
	if err := a.requireGraphQL(ctx, action); err != nil {
		return err
	}
	if err := a.reserveEffect(ctx); err != nil {
		return err
	}
	found, _, err := fetch[restComment](ctx, a, repo, request{action: action, path: commentPath(review)})
	if err != nil {
		return err
	}

	const text = "mutation Mark($id: ID!) { addReaction(input: {subjectId: $id, content: EYES}) { reaction { content } } }"
	_, err = queryData[struct{}](ctx, a, action, text, variables{"id": found.NodeID}, nil)
	return err
}
