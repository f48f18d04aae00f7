package ghext

import (
	"cmp"
	"fmt"
	"path"
	"strconv"
	"strings"
	"time"

	"gh-monitor/cycle/forge"
)

// actor is an account as either API gives it. A deleted one is nil.
type actor struct {
	Login    string
	Type     string
	TypeName string `json:"__typename"`
}

const actorFields = "{ __typename login }"

// isBot reports whether the account is an App. It goes by the type, since neither GraphQL's logins nor
// Copilot's end in [bot].
func (u *actor) isBot() bool { return u != nil && cmp.Or(u.Type, u.TypeName) == "Bot" }

// name returns the login as REST spells it. GraphQL leaves out an App's suffix, and the bare name may
// belong to a person.
func (u *actor) name() string {
	switch {
	case u == nil || u.Login == "":
		return "ghost"
	case u.isBot():
		return strings.TrimSuffix(u.Login, "[bot]") + "[bot]"
	}
	return u.Login
}

// isOutsider guesses from an author association whether the account lacks write access. FlagOutsiders
// corrects the guess: a member may be unable to write, and a private member appears as a contributor to
// some tokens. An App's association says nothing about its rights.
func (u *actor) isOutsider(association string) bool {
	switch association {
	case "", "OWNER", "MEMBER", "COLLABORATOR":
		return false
	}
	return !u.isBot()
}

type restIssue struct {
	Number      int
	State       string
	Title       string
	Body        string
	User        *actor
	Association string    `json:"author_association"`
	URL         string    `json:"html_url"`
	PullRequest *struct{} `json:"pull_request"`
	Labels      []restLabel
	CreatedAt   time.Time `json:"created_at"`
	UpdatedAt   time.Time `json:"updated_at"`
	ClosedAt    time.Time `json:"closed_at"`
}

type restLabel struct{ Name string }

func (i restIssue) version() (int64, time.Time) { return int64(i.Number), i.UpdatedAt }

func (i restIssue) toItem() forge.Item {
	return forge.Item{
		Number:    i.Number,
		Pull:      i.PullRequest != nil,
		Open:      i.State == "open",
		Title:     i.Title,
		Body:      i.Body,
		Author:    i.User.name(),
		Outsider:  i.User.isOutsider(i.Association),
		URL:       i.URL,
		Labels:    forge.MapSlice(i.Labels, func(l restLabel) string { return l.Name }),
		CreatedAt: i.CreatedAt.UTC(),
		UpdatedAt: i.UpdatedAt.UTC(),
		ClosedAt:  i.ClosedAt.UTC(),
	}
}

// restComment is a conversation comment, or an inline one if it has a PullURL.
type restComment struct {
	ID          int64
	NodeID      string `json:"node_id"`
	URL         string `json:"html_url"`
	IssueURL    string `json:"issue_url"`
	PullURL     string `json:"pull_request_url"`
	ReplyTo     int64  `json:"in_reply_to_id"`
	Review      int64  `json:"pull_request_review_id"`
	User        *actor
	Association string `json:"author_association"`
	Body        string
	Path        string
	Line        int
	OldLine     int    `json:"original_line"` // all that an outdated comment has
	Hunk        string `json:"diff_hunk"`
	Reactions   struct{ Eyes int }
	CreatedAt   time.Time `json:"created_at"`
	UpdatedAt   time.Time `json:"updated_at"`
}

func (c restComment) version() (int64, time.Time) { return c.ID, c.UpdatedAt }

func (c restComment) toComment() forge.Comment {
	number, _ := strconv.Atoi(path.Base(cmp.Or(c.PullURL, c.IssueURL)))
	out := forge.Comment{
		Ref:       forge.Ref{Number: number, Kind: forge.Conversation, ID: c.ID, URL: c.URL},
		NodeID:    c.NodeID,
		Author:    c.User.name(),
		Bot:       c.User.isBot(),
		Outsider:  c.User.isOutsider(c.Association),
		Body:      c.Body,
		Eyes:      c.Reactions.Eyes,
		Edited:    c.UpdatedAt.After(c.CreatedAt),
		CreatedAt: c.CreatedAt.UTC(),
		UpdatedAt: c.UpdatedAt.UTC(),
	}
	if c.PullURL != "" {
		// Submitting a review moves updated_at too, so only Verify can tell an edit.
		out.Edited = false
		out.Kind = forge.Inline
		out.Place = strconv.FormatInt(cmp.Or(c.ReplyTo, c.ID), 10)
		out.On = codeLine(c.Path, cmp.Or(c.Line, c.OldLine), c.Hunk)
	}
	return out
}

type restReview struct {
	ID    int64
	State string
	Body  string
}

// pending reports whether the review is a draft, which only its author sees.
func (r restReview) pending() bool { return r.State == "PENDING" }

// commentPath returns the REST path of a comment, below its repository.
func commentPath(ref forge.Ref) string {
	switch ref.Kind {
	case forge.Inline:
		return fmt.Sprintf("pulls/comments/%d", ref.ID)
	case forge.ReviewBody:
		return fmt.Sprintf("pulls/%d/reviews/%d", ref.Number, ref.ID)
	case forge.Description:
		return fmt.Sprintf("issues/%d", ref.Number)
	}
	return fmt.Sprintf("issues/comments/%d", ref.ID)
}

// itemName returns "OWNER/REPO#NUMBER".
func itemName(repo forge.Repo, number int) string {
	return repo.Path() + "#" + strconv.Itoa(number)
}
