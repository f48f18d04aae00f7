package ghext

import (
	"cmp"
	"context"
	"net/url"
	"path"
	"slices"
	"time"

	"gh-monitor/cycle/forge"
)

// maxUnfilteredPages is how far back a branch is looked for in a workflow's plain list.
// GitHub's filtered list can be stale, so it serves only for what is older.
const maxUnfilteredPages = 5

// runTag is the content of a RunQuery.Tag. It holds the ETags that make the next read of a run, or of a
// workflow, free.
type runTag struct {
	Scope string `json:"owner"` // see etagScope
	ETag  string `json:"etag,omitempty"`
	// Pages lists every page of the last read, since an ETag covers only one.
	Pages []runPageTag `json:"pages,omitempty"`
	// That read held every matching run above After, and none of them up to Floor.
	// So a quiet branch of a busy workflow is not searched for again and again.
	After int64 `json:"after,omitempty"`
	Floor int64 `json:"floor,omitempty"`
}

// runPageTag identifies a page of runs and the version of it that was read. Filtered means the list for
// one branch.
type runPageTag struct {
	Page     int    `json:"page"`
	Filtered bool   `json:"filtered,omitempty"`
	ETag     string `json:"etag"`
}

// runLister reads a workflow's runs for one query.
type runLister struct {
	adapter *adapter
	repo    forge.Repo
	query   forge.RunQuery

	began time.Time
	// changed is the page that showed a change, kept so that it is paid for once.
	changed *fetchedRuns
	pages   []fetchedRuns
}

// fetchedRuns is a page of runs that has been read.
type fetchedRuns struct {
	tag  runPageTag
	runs []restRun
	more bool
}

// read returns the runs that match the query, or no rows if none of the tag's pages has changed.
func (l *runLister) read(ctx context.Context, tag runTag) (forge.Batch[forge.Run], error) {
	// No run numbered floor or lower needs to be read.
	floor := l.query.After
	newestOnly := floor < 0
	tagApplies := len(tag.Pages) > 0 && (newestOnly || floor >= tag.After)
	if tagApplies {
		if err := l.findChange(ctx, tag.Pages); err != nil {
			return forge.Batch[forge.Run]{}, err
		}
		if l.changed == nil {
			return forge.Batch[forge.Run]{Now: l.began, Tag: l.query.Tag}, nil
		}
		if !newestOnly {
			floor = max(floor, tag.Floor)
		}
	}

	complete, err := l.readDownTo(ctx, false, floor)
	needsOlderRuns := !complete && (!newestOnly || len(l.matches()) == 0)
	if err == nil && needsOlderRuns && l.query.Branch != "" {
		_, err = l.readDownTo(ctx, true, floor)
	}
	if err != nil {
		return forge.Batch[forge.Run]{}, err
	}

	matches := l.matches()
	next := formatTag(l.tag(tag.Scope, matches, complete))
	return forge.Batch[forge.Run]{Rows: forge.MapSlice(matches, restRun.toRun), Now: l.began, Tag: next}, nil
}

// findChange asks for each page with its ETag, and sets l.changed to the first one that has changed.
func (l *runLister) findChange(ctx context.Context, pages []runPageTag) error {
	for _, known := range pages {
		page, err := l.fetchPage(ctx, known)
		l.changed = page
		if page != nil || err != nil {
			return err
		}
	}
	return nil
}

// fetchPage reads a page of runs. It returns nil if the page still has the given ETag.
func (l *runLister) fetchPage(ctx context.Context, at runPageTag) (*fetchedRuns, error) {
	if c := l.changed; c != nil && c.tag.Page == 1 && at.Page == 1 && c.tag.Filtered == at.Filtered {
		return c, nil
	}

	file := path.Base(l.query.Workflow)
	list := "actions/workflows/" + url.PathEscape(file) + "/runs?"
	if at.Filtered {
		list += "branch=" + url.QueryEscape(l.query.Branch) + "&"
	}

	req := request{
		action: "list the runs of " + file + " in " + l.repo.Path(),
		path:   pagePath(list, at.Page),
		etag:   at.ETag,
	}
	page, r, err := fetch[runPage](ctx, l.adapter, l.repo, req)
	if l.began.IsZero() {
		l.began = r.began
	}

	switch {
	case err != nil || r.notModified():
		return nil, err
	case page.Runs == nil:
		return nil, notAPIError(req, r)
	}
	at.ETag = r.header.Get("ETag")
	return &fetchedRuns{tag: at, runs: page.Runs, more: r.hasNextPage(len(page.Runs))}, nil
}

// readDownTo reads pages down to the run numbered floor, or only the newest page if floor is negative.
// It reports whether every run above floor has been read.
func (l *runLister) readDownTo(ctx context.Context, filtered bool, floor int64) (complete bool, err error) {
	_, err = forge.Collect(l.adapter.env, "runs", 1, func(n int) ([]restRun, int, error) {
		page, err := l.fetchPage(ctx, runPageTag{Page: n, Filtered: filtered})
		if err != nil {
			return nil, 0, err
		}
		l.pages = append(l.pages, *page)
		if !page.more {
			complete = true
			return page.runs, 0, nil
		}

		// GitHub lists the newest run first, but does not promise to. In any other order, every page is read.
		last := page.runs[len(page.runs)-1].Number
		if page.runs[0].Number < last {
			return page.runs, n + 1, nil
		}

		complete = last <= floor
		switchToFiltered := n == maxUnfilteredPages && !filtered && l.query.Branch != ""
		if complete || floor < 0 || switchToFiltered {
			return page.runs, 0, nil
		}
		return page.runs, n + 1, nil
	})
	return complete, err
}

// matches returns the runs read so far that match the query, oldest first and each once. A new run
// pushes one onto the next page, where it is seen twice.
func (l *runLister) matches() []restRun {
	var runs []restRun
	for _, page := range l.pages {
		for _, run := range page.runs {
			if run.Number > l.query.After && (l.query.Branch == "" || run.onBranch(l.query.Branch)) {
				runs = append(runs, run)
			}
		}
	}
	slices.SortStableFunc(runs, byRunNumber)
	return slices.CompactFunc(runs, func(x, y restRun) bool { return x.ID == y.ID })
}

func byRunNumber(x, y restRun) int { return cmp.Compare(x.Number, y.Number) }

// tag returns the tag for the next read.
func (l *runLister) tag(scope string, matches []restRun, complete bool) runTag {
	tag := runTag{
		Scope: scope,
		After: max(l.query.After, 0),
		Pages: forge.MapSlice(l.pages, func(p fetchedRuns) runPageTag { return p.tag }),
	}
	// The newest page stays above the floor, for a run that shows up late.
	if newest := l.pages[0].runs; len(newest) > 0 {
		tag.Floor = slices.MinFunc(newest, byRunNumber).Number - 1
	}
	if l.query.After < 0 && !complete {
		tag.After = tag.Floor
	}
	if len(matches) > 0 {
		tag.Floor = min(tag.Floor, matches[0].Number-1)
	}
	return tag
}
