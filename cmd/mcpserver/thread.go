package mcpserver

import (
	"cmp"
	"context"

	"gh-monitor/cmd/render"
	"gh-monitor/cycle"
)

func (s *server) addThreadTool() {
	addTool(s, "thread", readsForge, `Catch up on a PR or issue: comments, requests, checks, blockers.`, (*call).thread)
}

type threadArgs struct {
	Item  string `json:"item,omitempty" jsonschema:"Number or URL; default: branch's PR"`
	Limit int    `json:"limit,omitempty" jsonschema:"Newest comments"`
	agentArgs
}

type threadResult struct {
	cycle.Transcript
	withWarnings
}

func (c *call) thread(ctx context.Context, args threadArgs) (threadResult, error) {
	limit := cmp.Or(args.Limit, cycle.DefaultTranscriptLimit)
	transcript, err := c.workspace.Transcript(ctx, c.selector, args.Item, limit)
	if err != nil {
		return threadResult{}, err
	}
	return threadResult{Transcript: fitTranscript(transcript)}, nil
}

// What a transcript is cut down to before its older comments are dropped.
const (
	// shortBody is the characters of each body.
	shortBody = 500
	// maxListsSize is the bytes of everything but the comments.
	maxListsSize = maxRowsSize / 2
)

// fitTranscript makes a transcript fit in a result. It cuts long lists, then shortens
// the bodies, and then drops the oldest comments. The result counts what is left out.
func fitTranscript(whole cycle.Transcript) cycle.Transcript {
	fits := func(t cycle.Transcript) bool { return len(encode(t)) <= maxRowsSize }
	whole = whole.KeepNewest(maxRowsSize / 100) // no more could fit, and each is costly to shorten

	t := render.VisibleTranscript(whole, render.TranscriptBody)
	if fits(t) {
		return t
	}

	withoutComments := render.VisibleTranscript(whole.KeepNewest(0), shortBody)
	for rows := 32; rows >= 0 && len(encode(withoutComments)) > maxListsSize; rows = fewerRows(rows) {
		whole = whole.CutLists(rows)
		withoutComments = withoutComments.CutLists(rows)
	}

	for limit := render.TranscriptBody; ; limit /= 2 {
		t = render.VisibleTranscript(whole, limit)
		for limit <= shortBody && len(t.Comments) > 1 && !fits(t) {
			t = t.KeepNewest(len(t.Comments) - 1)
		}
		if fits(t) {
			return t
		}
		if limit <= 1 {
			return t.KeepNewest(0)
		}
	}
}
