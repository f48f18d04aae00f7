package ghext

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"gh-monitor/cycle/forge"
)

const commentFields = "id fullDatabaseId url body createdAt lastEditedAt authorAssociation author " + actorFields +
	" reactionGroups { content viewerHasReacted }"

var (
	commentsEdge = edge{on: "PullRequest", field: "comments", nodes: commentFields + " isMinimized updatedAt"}
	repliesEdge  = edge{on: "PullRequestReviewThread", field: "comments", nodes: commentsEdge.nodes + " state diffHunk"}
	threadsEdge  = edge{on: "PullRequest", field: "reviewThreads", nodes: "id isResolved path line originalLine " + repliesEdge.first(20)}
)

func (s schema) reviewsEdge() edge {
	nodes := commentFields + " state updatedAt: submittedAt" + s.optional(minimizedReviews, "isMinimized")
	return edge{on: "PullRequest", field: "reviews", args: submitted, nodes: nodes}
}

func (s schema) talkFields() string {
	return strings.Join([]string{
		s.signFields(),
		"lastComment: comments(last: 1) { nodes { id } }",
		firstCommentsFields,
		commentsEdge.backwards("last: 100"),
		s.reviewsEdge().first(100),
		// Each possible thread costs a hundredth of a point, hence their shorter page.
		threadsEdge.first(50),
	}, "\n")
}

type talkNode struct {
	stampNode
	LastComment, FirstComments connection[revision]
	Comments, Reviews          connection[commentNode]
}

type threadNode struct {
	ID, Path           string
	IsResolved         bool
	Line, OriginalLine int
	Comments           connection[commentNode]
}

// commentNode is a comment of any kind.
type commentNode struct {
	ID, URL, Body, State, DiffHunk     string
	FullDatabaseID                     json.Number
	AuthorAssociation                  string
	Author                             *actor
	IsMinimized                        bool
	CreatedAt, UpdatedAt, LastEditedAt time.Time
	ReactionGroups                     []reactionGroup
}

func (c commentNode) unpublished() bool { return c.ID == "" || c.State == "PENDING" }

// databaseID is the comment's id in REST, or zero.
func (c commentNode) databaseID() int64 {
	id, _ := c.FullDatabaseID.Int64()
	return id
}

func (c commentNode) comment(number int, kind forge.Kind) forge.Comment {
	out := forge.Comment{
		Ref:       forge.Ref{Number: number, Kind: kind, ID: c.databaseID(), URL: c.URL},
		NodeID:    c.ID,
		Author:    c.Author.name(),
		Bot:       c.Author.bot(),
		Outsider:  c.Author.outsider(c.AuthorAssociation),
		Body:      c.Body,
		Edited:    !c.LastEditedAt.IsZero(),
		Minimized: c.IsMinimized,
		CreatedAt: c.CreatedAt.UTC(),
		UpdatedAt: slices.MaxFunc([]time.Time{c.CreatedAt, c.UpdatedAt, c.LastEditedAt}, time.Time.Compare).UTC(),
	}
	// Counting reactions takes a connection for each comment. This login's own is
	// the one that matters, and is free.
	if slices.Contains(c.ReactionGroups, ownEyes) {
		out.Eyes = 1
	}
	return out
}

// addTalks reads the talk of each pull request whose stamp has moved, or whose query insists.
func (a *adapter) addTalks(ctx context.Context, server schema, pulls []sweptPull) {
	add := func(p sweptPull, read pullRead[talkNode]) {
		_, known := splitStamp(p.query.Stamp)
		if err := a.addTalk(ctx, server, p.pull, read, known); err != nil {
			p.fail(err)
		}
	}

	var unread []sweptPull
	for _, p := range pulls {
		digest, _ := splitStamp(p.query.Stamp)
		wanted := *p.err == nil && !p.query.StateOnly && (p.query.Recheck || p.node.stamp() != digest)
		switch {
		case wanted && p.node.talk != nil:
			add(p, pullRead[talkNode]{node: p.node.talk})
		case wanted:
			unread = append(unread, p)
		}
	}

	for i, read := range readPulls[talkNode](ctx, a, convert(unread, sweptPull.byID), server.talkFields(), talkBatch) {
		add(unread[i], read)
	}
}

// addTalk also replaces the reviews, so that the stamp stands for both. It may
// leave out the part of the conversation that known stands for.
func (a *adapter) addTalk(
	ctx context.Context, server schema, pull *forge.Pull, read pullRead[talkNode], known conversationMark,
) error {
	if err := read.check(nil); err != nil {
		return err
	}
	n := read.node
	if err := n.finish(ctx, a, threadsEdge); err != nil {
		return err
	}
	said, err := a.readConversation(ctx, n, known)
	if err != nil {
		return err
	}
	if err := n.Reviews.finish(ctx, a, server.reviewsEdge(), n.ID); err != nil {
		return err
	}
	for i := range n.ReviewThreads.Nodes {
		thread := &n.ReviewThreads.Nodes[i]
		if err := thread.Comments.finish(ctx, a, repliesEdge, thread.ID); err != nil {
			return err
		}
	}
	pull.Talk, pull.Reviews = n.talk(pull.Number, said), n.verdicts()
	pull.Talk.Stamp = n.talkStamp(said, known)
	pull.Talk.Provisional = n.mayChangeUnnoticed(pull.Now)
	return nil
}

// talkStamp is the stamp of a talk that has been read. If one page lagged behind
// another, it is one that no sweep has, and the mark stays where it was.
func (n *talkNode) talkStamp(said *conversation, known conversationMark) string {
	unmatched := forge.Digest(n.stamp(), "short")
	reviews := convert(n.RecentReviews.Nodes, func(r reviewNode) revision { return r.revision })
	if said.editsLag || !holdsLast(said.comments, n.LastComment.Nodes) || !holdsLast(n.Reviews.Nodes, reviews) {
		return joinStamp(unmatched, known)
	}
	if said.needsRecheck(known) {
		known.Recheck = true
		return joinStamp(unmatched, known)
	}
	return joinStamp(n.stamp(), said.mark())
}

// holdsLast reports whether the last entry of a list is among the comments.
func holdsLast(comments []commentNode, list []revision) bool {
	if len(list) == 0 {
		return true
	}
	id := list[len(list)-1].ID
	return id == "" || slices.ContainsFunc(comments, func(c commentNode) bool { return c.ID == id })
}

func (n *talkNode) talk(number int, said *conversation) *forge.Talk {
	talk := &forge.Talk{}
	if !said.whole && len(said.comments) > 0 {
		talk.CompleteFrom = said.comments[0].databaseID()
	}
	for _, c := range slices.Concat(said.edited, said.comments) {
		talk.Comments = append(talk.Comments, c.comment(number, forge.Conversation))
	}
	for _, c := range n.Reviews.Nodes {
		if c.isSummary() {
			talk.Comments = append(talk.Comments, c.comment(number, forge.ReviewBody))
		}
	}
	for _, thread := range n.ReviewThreads.Nodes {
		published := slices.DeleteFunc(slices.Clone(thread.Comments.Nodes), commentNode.unpublished)
		if len(published) == 0 {
			continue
		}
		first := published[0].comment(number, forge.Inline)
		// An outdated thread has only its original line.
		on := codeLine(thread.Path, cmp.Or(thread.Line, thread.OriginalLine), published[0].DiffHunk)
		var keys []string
		for _, c := range published {
			comment := c.comment(number, forge.Inline)
			comment.Place = strconv.FormatInt(first.ID, 10)
			comment.On = on
			talk.Comments, keys = append(talk.Comments, comment), append(keys, comment.Key())
		}
		talk.Threads = append(talk.Threads, forge.ReviewThread{
			ID: thread.ID, Resolved: thread.IsResolved, Path: on.Path, Line: on.Line, Code: on.Code,
			First: keys[0], Replies: keys[1:],
		})
	}
	slices.SortFunc(talk.Comments, oldestFirst)
	return talk
}
