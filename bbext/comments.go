package bbext

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"gh-monitor/cycle/forge"
)

type commentContent struct {
	Raw string `json:"raw"`
}

type commentParent struct {
	ID int64 `json:"id"`
}

// inlinePosition is the line that an inline comment is on. To is a line of the new file, and From one
// of the old.
type inlinePosition struct {
	Path string `json:"path"`
	From int    `json:"from"`
	To   int    `json:"to"`
	// Context is a diff of the lines around it. The API's description omits it, and a list has it only
	// on request.
	Context string `json:"context_lines"`
}

// code returns the text of the commented line, or "" if the context lacks it.
func (a inlinePosition) code() string {
	for _, row := range forge.ParseHunk(a.Context) {
		isNewLine := a.To > 0 && row.New == a.To
		isOldLine := a.To == 0 && a.From > 0 && row.Old == a.From
		if isNewLine || isOldLine {
			return row.Code
		}
	}
	return ""
}

// commentFields drops what is long and unused from a list of comments, and adds the code.
const commentFields = "-values.content.html,-values.pullrequest,+values.inline.context_lines"

// comment is a comment on a pull request, in the conversation or on a line.
type comment struct {
	ID      int64           `json:"id"`
	Parent  commentParent   `json:"parent"`
	User    account         `json:"user"`
	Content commentContent  `json:"content"`
	Deleted bool            `json:"deleted"`
	Pending bool            `json:"pending"`
	Inline  *inlinePosition `json:"inline"`
	// Resolution is an empty object in lists, so only its presence counts.
	Resolution *struct{} `json:"resolution"`
	CreatedOn  time.Time `json:"created_on"`
	UpdatedOn  time.Time `json:"updated_on"`
}

func (c comment) valid() bool { return c.ID > 0 && !c.CreatedOn.IsZero() }

// toComment converts the comment. It leaves Edited unset, because resolving and publishing may also
// change updated_on.
func (c comment) toComment(repo forge.Repo, number int, inline bool) forge.Comment {
	kind := forge.Conversation
	if inline {
		kind = forge.Inline
	}

	link := fmt.Sprintf("%s#comment-%d", pullURL(repo, number), c.ID)
	return forge.Comment{
		Ref:       forge.Ref{Number: number, Kind: kind, ID: c.ID, URL: link},
		Author:    c.User.login(),
		Bot:       c.User.isBot(),
		Body:      decodeMarker(c.Content.Raw),
		CreatedAt: c.CreatedOn.UTC(),
		UpdatedAt: cmp.Or(c.UpdatedOn, c.CreatedOn).UTC(),
	}
}

// buildDiscussion turns Bitbucket's flat list into published comments and review threads.
func buildDiscussion(repo forge.Repo, number int, rows []comment) forge.Discussion {
	// A reply may omit its thread's position, so it inherits that from its parent. Sorting by id puts
	// every parent before its replies.
	slices.SortFunc(rows, func(a, b comment) int { return cmp.Compare(a.ID, b.ID) })
	isInline := map[int64]bool{}
	threadNumber := map[int64]int{} // the index in discussion.Threads plus one, or zero for no thread
	rootID := map[int64]int64{}     // the comment that opened the thread, even if it is deleted

	var discussion forge.Discussion
	for _, row := range slices.CompactFunc(rows, sameComment) {
		rootID[row.ID] = cmp.Or(rootID[row.Parent.ID], row.Parent.ID, row.ID)
		isInline[row.ID] = row.Inline != nil || isInline[row.Parent.ID]
		threadNumber[row.ID] = threadNumber[row.Parent.ID]
		if row.Deleted || row.Pending {
			continue
		}

		c := row.toComment(repo, number, isInline[row.ID])
		if c.Kind == forge.Inline {
			c.Place = strconv.FormatInt(rootID[row.ID], 10)
		}
		discussion.Comments = append(discussion.Comments, c)

		opensThread := row.Inline != nil && row.Parent.ID == 0
		if opensThread {
			discussion.Threads = append(discussion.Threads, forge.ReviewThread{
				ID:       strconv.FormatInt(row.ID, 10),
				Resolved: row.Resolution != nil,
				First:    c.Key(),
				Path:     row.Inline.Path,
				Line:     cmp.Or(row.Inline.To, row.Inline.From),
				Code:     row.Inline.code(),
			})
			threadNumber[row.ID] = len(discussion.Threads)
		} else if n := threadNumber[row.ID]; n > 0 {
			thread := &discussion.Threads[n-1]
			thread.Replies = append(thread.Replies, c.Key())
		}
	}
	return discussion
}

func sameComment(a, b comment) bool { return a.ID == b.ID }

// readDiscussion reads every comment of a pull request. It starts again if the list shifts during the read.
func (a *adapter) readDiscussion(ctx context.Context, repo forge.Repo, number int) (forge.Discussion, error) {
	const maxAttempts = 3
	r := requestForPull(repo, number, "/comments", "read the comments of")
	r.query = url.Values{"pagelen": {strconv.Itoa(longPageSize)}, "fields": {commentFields}}

	for range maxAttempts {
		rows, stable, err := a.listComments(ctx, r)
		if err != nil {
			return forge.Discussion{}, err
		}
		if stable {
			return buildDiscussion(repo, number, rows), nil
		}
	}
	return forge.Discussion{}, r.errorf(forge.Unavailable, "try again", "the comments kept changing while they were read")
}

// listComments reads all pages of comments, and reports whether the list stayed the same meanwhile.
// Pages are cut by position, so a comment that is deleted during the read would hide the first one of
// the next page. All pages but the last are therefore read again and compared.
func (a *adapter) listComments(ctx context.Context, r request) (rows []comment, stable bool, err error) {
	beforeLastPage := 0
	rows, _, err = listUntil(ctx, a, r, func(page []comment) bool {
		beforeLastPage += len(page)
		return false
	})
	if err != nil {
		return nil, false, err
	}
	if beforeLastPage == 0 {
		return rows, true, nil
	}

	reread := 0
	again, _, err := listUntil(ctx, a, r, func(page []comment) bool {
		reread += len(page)
		return reread >= beforeLastPage
	})
	if err != nil || len(again) < beforeLastPage {
		return nil, false, err
	}
	return rows, slices.EqualFunc(rows[:beforeLastPage], again[:beforeLastPage], sameComment), nil
}

// Thread returns the published comments of a pull request.
func (a *adapter) Thread(ctx context.Context, repo forge.Repo, item forge.Item) ([]forge.Comment, error) {
	discussion, err := a.readDiscussion(ctx, repo, item.Number)
	return discussion.Comments, err
}

// Post adds a comment to a pull request. A reply that Bitbucket refuses is posted as a top-level comment.
func (a *adapter) Post(ctx context.Context, repo forge.Repo, draft forge.Draft) (forge.Comment, error) {
	payload := struct {
		Content commentContent `json:"content"`
		Parent  commentParent  `json:"parent,omitzero"`
	}{Content: commentContent{Raw: encodeMarker(draft.Body)}}
	if draft.ReplyTo != nil {
		payload.Parent.ID = draft.ReplyTo.ID
	}

	r := requestForPull(repo, draft.Number, "/comments", "comment on")
	r.method = http.MethodPost
	body, err := json.Marshal(payload)
	if err != nil {
		return forge.Comment{}, err
	}
	r.body = body

	posted, _, err := fetch[comment](ctx, a, r)
	reply := payload.Parent.ID != 0
	if reply && forge.Is(err, forge.Refused, forge.NotFound) {
		draft.ReplyTo = nil // the parent may be gone, and nothing was posted
		return a.Post(ctx, repo, draft)
	}
	if err != nil {
		return forge.Comment{}, err
	}

	inThread := reply && draft.ReplyTo.Kind == forge.Inline
	out := posted.toComment(repo, draft.Number, posted.Inline != nil || inThread)
	if inThread {
		// A Ref that an earlier release stored has no Place.
		out.Place = cmp.Or(draft.ReplyTo.Place, strconv.FormatInt(draft.ReplyTo.ID, 10))
	}
	return out, nil
}
