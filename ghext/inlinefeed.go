package ghext

import (
	"context"
	"time"

	"gh-monitor/cycle/forge"
)

// A repository can turn its pull requests off. Their routes then answer with the same
// 404 as those of a repository that is gone, so only the repository itself can tell.

// pullsDisabledCache records that a repository has turned its pull requests off.
type pullsDisabledCache struct {
	Off bool `json:"off,omitempty"`
	// ETag belongs to the response that said so. With it, asking again costs no quota, unlike a 404.
	ETag string `json:"etag,omitempty"`
}

// InlineComments reads the inline comments that were updated since the cursor. The feed is empty while
// the repository has pull requests turned off. It may show a login its own drafts: telling them apart
// takes a request, which Verify makes anyway.
func (a *adapter) InlineComments(
	ctx context.Context, repo forge.Repo, from forge.Cursor,
) (forge.Batch[forge.Comment], error) {
	key, err := a.etagScope(ctx, repo, "has_pull_requests")
	if err != nil {
		return forge.Batch[forge.Comment]{}, err
	}
	key = "github-pulls-off-" + key

	if forge.LoadMemo[pullsDisabledCache](a.env.Memo, key).Off {
		off, now, err := a.pullsDisabled(ctx, repo, key)
		if off || err != nil {
			return forge.Batch[forge.Comment]{Now: now}, err
		}
	}

	p := pager[restComment]{
		adapter:       a,
		repo:          repo,
		noun:          "inline comments",
		path:          "pulls/comments?",
		mayBeDisabled: true,
	}
	batch, err := readFeed(ctx, p, from, restComment.toComment)
	if forge.Is(err, forge.NotFound) {
		off, now, err := a.pullsDisabled(ctx, repo, key)
		if off || err != nil {
			return forge.Batch[forge.Comment]{Now: now}, err
		}
	}
	return batch, err
}

// pullsDisabled asks the repository whether its pull requests are turned off, and caches the answer
// under key. now is the forge's clock.
func (a *adapter) pullsDisabled(ctx context.Context, repo forge.Repo, key string) (off bool, now time.Time, err error) {
	known := forge.LoadMemo[pullsDisabledCache](a.env.Memo, key)
	req := request{action: "read the repository " + repo.Path(), etag: known.ETag}
	// An Enterprise Server that cannot turn them off lacks the field.
	found, r, err := fetch[struct {
		HasPulls *bool `json:"has_pull_requests"`
	}](ctx, a, repo, req)
	switch {
	case err != nil:
		return false, time.Time{}, err
	case r.header.Get("Date") == "":
		return false, time.Time{}, missingDateError("the repository " + repo.Path())
	case r.notModified():
		return known.Off, r.began, nil
	}

	var latest pullsDisabledCache
	if found.HasPulls != nil && !*found.HasPulls {
		latest = pullsDisabledCache{Off: true, ETag: r.header.Get("ETag")}
	}
	if latest != known {
		// If this write fails, the next read meets the 404 again.
		forge.StoreMemo(a.env.Memo, key, latest)
	}
	return latest.Off, r.began, nil
}
