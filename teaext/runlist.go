package teaext

import (
	"context"
	"slices"
	"time"

	"github.com/tidwall/gjson"
)

// firstReadDepth is how many runs a first read searches for one of its workflow.
const firstReadDepth = 200

// runListPosition is how far a list of runs has been read.
type runListPosition struct {
	// Newest is the highest run number seen.
	Newest int64 `json:"newest"`
	// Total and PageSize are the lengths of the list and of its pages. They are set only for
	// a list that is not newest first.
	Total    int `json:"total,omitempty"`
	PageSize int `json:"width,omitempty"`
}

// runLister reads a list of runs once, to find those that are new since a position.
type runLister struct {
	client *client
	req    request

	// seen holds every run that was read, new or not, by its number.
	seen map[int64]run
	// total is the length of the list, or -1 if the forge does not say.
	total int
	began time.Time
}

// readSince reads every run that is newer than from, and returns the position after them.
// If from.Newest is negative it reads the newest runs, and a little further for one that is wanted.
func (l *runLister) readSince(
	ctx context.Context, from runListPosition, wanted func(run) bool,
) (runListPosition, error) {
	// A list without an order is resumed at what was its last page.
	number := 1
	if from.PageSize > 0 {
		number = lastPage(from.Total, from.PageSize)
	}
	page, err := l.readPage(ctx, l.req, number)

	// It starts again if runs were deleted, or if an upgrade of the server has given it an order.
	shrank := l.total < from.Total
	upgraded := l.total > from.Total && isNewestFirst(page)
	if err == nil && number > 1 && (shrank || upgraded) {
		number = 1
		page, err = l.readPage(ctx, l.req, number)
	}

	next := runListPosition{}
	switch {
	case err != nil:
	case number == 1 && (len(page) == 0 || len(page) == l.total): // that was the whole list
	case number == 1 && isNewestFirst(page):
		err = l.readDown(ctx, page, from.Newest, wanted)
	default:
		next.PageSize = from.PageSize
		if number == 1 {
			next.PageSize = len(page)
		}
		err = l.readUnordered(ctx, from, number, next.PageSize)
		next.Total = l.total
	}
	next.Newest = max(from.Newest, l.newest())
	return next, err
}

// readDown goes on from the first page of a list that is newest first, down to the run numbered floor.
func (l *runLister) readDown(ctx context.Context, first []run, floor int64, wanted func(run) bool) error {
	top := first[0].number()
	enough := func(page []run) bool {
		last := page[len(page)-1].number()
		if floor < 0 {
			return slices.ContainsFunc(page, wanted) || top-last+1 >= firstReadDepth
		}
		return last <= floor+1
	}
	if enough(first) {
		return nil
	}
	_, err := l.readPages(ctx, func(page []run) bool { return isNewestFirst(page) && enough(page) })
	return err
}

// readUnordered finds the new runs in a list without an order, of which the page numbered read has been
// read. They are usually at its end. Its growth tells how many there are, and so which numbers they
// have.
func (l *runLister) readUnordered(ctx context.Context, from runListPosition, read, size int) error {
	first := read + 1
	if from.PageSize == 0 {
		first = max(first, lastPage(l.total, size))
	}

	for number := first; number <= lastPage(l.total, size); number++ {
		page, err := l.readPage(ctx, l.req, number)
		if err != nil {
			return err
		}
		if len(page) == 0 {
			break
		}
	}

	found, err := l.readByNumber(ctx, l.missingNumbers(from), lastPage(l.total, size))
	if err != nil || (found && l.total >= 0) {
		return err
	}
	l.total, err = l.readPages(ctx, nil)
	return err
}

// missingNumbers lists the numbers that new runs should have, but that have not been seen.
func (l *runLister) missingNumbers(from runListPosition) (numbers []int64) {
	newest := int64(l.total)
	if from.PageSize > 0 {
		newest = from.Newest + int64(l.total-from.Total)
	}
	newest = max(newest, l.newest())

	oldest := from.Newest + 1
	if from.Newest < 0 {
		oldest = newest
	}

	for number := oldest; number <= newest; number++ {
		if _, ok := l.seen[number]; !ok {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// readByNumber asks for each run by its number, unless there are more than maxRequests. It reports
// whether it found them all.
func (l *runLister) readByNumber(ctx context.Context, numbers []int64, maxRequests int) (bool, error) {
	if len(numbers) > maxRequests {
		return false, nil
	}

	total := l.total
	defer func() { l.total = total }() // a filtered response counts only what it matched
	for _, number := range numbers {
		if _, err := l.readPage(ctx, l.req.with("run_number", formatID(number)), 1); err != nil {
			return false, err
		}
		if _, ok := l.seen[number]; !ok {
			return false, nil
		}
	}
	return true, nil
}

// readPages reads from the first page until enough accepts one, and returns how many runs that was.
func (l *runLister) readPages(ctx context.Context, enough func([]run) bool) (int, error) {
	rows, _, err := l.client.listRuns(ctx, l.req, enough)
	l.add(rows)
	return len(rows), err
}

// readPage reads one page, and records its runs and the length of the list.
func (l *runLister) readPage(ctx context.Context, req request, number int) ([]run, error) {
	var counted gjson.Result
	readCount := func(body []byte) { counted = gjson.GetBytes(body, "total_count") }
	runs := pagedList[run]{field: runsField, inspect: readCount}
	p, err := runs.fetchPage(ctx, l.client, req.page(number, pageSize))
	if err != nil {
		return nil, l.client.explainListError(ctx, req.repo, err)
	}

	l.total = p.total
	if counted.Type == gjson.Number { // Forgejo sends no X-Total-Count here
		l.total = int(counted.Int())
	}
	if l.began.IsZero() {
		l.began = p.began
	}
	l.add(p.rows)
	return p.rows, nil
}

func (l *runLister) add(rows []run) {
	for _, r := range rows {
		l.seen[r.number()] = r
	}
}

// newest returns the highest run number seen, or zero.
func (l *runLister) newest() (newest int64) {
	for number := range l.seen {
		newest = max(newest, number)
	}
	return newest
}

// belongsTo reports whether the runs that were read show the id of the pinned repository.
func (l *runLister) belongsTo(target repoTarget) bool {
	return formatID(l.seen[l.newest()].Repo.ID) == target.id
}

func lastPage(total, size int) int { return max(1, (total+size-1)/size) }
