package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"gh-monitor/cycle/event"
	"gh-monitor/cycle/forge/forgetest"
	"gh-monitor/cycle/ref"
	"gh-monitor/ghext/ghtest"
)

// The history of the busy repository.
const (
	busyDays     = 60
	busyComments = 180_000
	busyItems    = 4000
	// busyOpenItems is how many items are under discussion at a time.
	busyOpenItems = 300
	// busyRequests is how many of the comments are requests to the agent.
	busyRequests = 6
)

// busyRepository measures the memory that a new agent's first cycle needs for a
// long history, of which almost nothing concerns it. The peak does not depend on
// the machine's load, so one run is enough.
func busyRepository(b *bench) {
	const commentsPerPage = 100

	clock := &forgetest.PastClock{}
	clock.SetBack(busyDays * ref.Day)
	w := ghtest.New(b, clock)
	w.Server.Set(func(s *ghtest.Switches) { s.Unlimited = true })
	sent := writeBusyHistory(w, clock)
	u := newUser(b, w, "--since", fmt.Sprint(busyDays+1, "d"))

	before, began := w.Requests(), time.Now()
	megabytes, output := b.peak(u, u.cycle())
	requests, took := w.Requests()-before, time.Since(began)

	var arrived []string
	for _, e := range eventsOfType(b.parseEvents(output), event.Request) {
		arrived = append(arrived, e.URL)
	}
	if !slices.Equal(arrived, sent) {
		b.Fatalf("the requests %v were sent, and %v arrived", sent, arrived)
	}
	if requests < busyComments/commentsPerPage {
		b.Fatalf("%d requests are too few to have read %d comments", requests, busyComments)
	}

	b.check("180,000 comments of 60 days, peak memory", "under 100 MB", megabytes < 100, "%.1f MB", megabytes)
	b.report("Requests and time, stand-in included", "%d requests; %.0f s", requests, took.Seconds())
}

// writeBusyHistory fills a repository at an even pace up to the present, and returns
// the URLs of the requests to the agent. The first and the last comment are among
// them, so that a read which misses either end is noticed.
func writeBusyHistory(w *ghtest.World, clock *forgetest.PastClock) (requests []string) {
	const pause = busyDays * ref.Day / busyComments

	// The requests have an issue that stays open, since closing it would settle them.
	tasks := w.OpenIssue(peerLogin, "Tasks")

	var open []int
	for i := range busyComments {
		clock.SetBack(time.Duration(busyComments-i) * pause)
		if i%(busyComments/busyItems) == 0 {
			open = append(open, openIssueOrPull(w, i/(busyComments/busyItems)))
		}
		if len(open) > busyOpenItems {
			w.Close(open[0])
			open = open[1:]
		}

		number := open[i%len(open)]
		switch {
		case i%(busyComments/(busyRequests-1)) == 0, i == busyComments-1:
			request := w.Comment(peerLogin, tasks, message(agentID, "request", i))
			requests = append(requests, request.URL)
		case i%50 == 0:
			w.Comment(peerLogin, number, message("another-agent", "status", i))
		default:
			w.Comment(forgetest.Reviewer, number, prose(i))
		}
	}
	clock.SetBack(0)
	return requests
}

// openIssueOrPull opens the nth item of a repository in which every other one is a pull request.
func openIssueOrPull(w *ghtest.World, n int) (number int) {
	title := fmt.Sprint("Sessions expire early behind proxy ", n)
	if n%2 == 0 {
		return w.OpenIssue(forgetest.Reviewer, title)
	}
	return w.OpenPull(forgetest.Reviewer, title, fmt.Sprint("change-", n))
}

// prose returns the text of a person's nth comment. Most have one to five paragraphs,
// and one in twenty quotes a log of 8 KB, which makes about 1 KB on average.
func prose(n int) string {
	const (
		paragraph = "I can reproduce this on main. The token is refreshed in `session.Renew`, but the old cookie is " +
			"written back afterwards, so the next request fails. Could we take the lock before reading it?\n\n"
		logLine = "    session_test.go:118: renew: got status 401, want 200 (attempt 3 of 3, 250ms)\n"
	)
	text := fmt.Sprintf("About build %d:\n\n%s", n, strings.Repeat(paragraph, 1+n%5))
	if n%20 == 1 {
		text += "```\n" + strings.Repeat(logLine, 100) + "```\n"
	}
	return text
}
