package main

import (
	"strings"
	"time"
)

// catchUp compares the first cycle over 10,000 comments with that over 1,000. The target is for
// the program's processor time, since the elapsed time is mostly the stand-in's.
func catchUp(b *bench) {
	small, large := catchUpTimes{comments: 1000}, catchUpTimes{comments: 10_000}
	for range b.slowRuns() {
		// Each run has a bench of its own, so that its forge is freed before the next.
		b.must(new(bench).run(small.measure))
		b.must(new(bench).run(large.measure))
	}

	const format = "%s; 1,000 in %s; %.1f×"
	few, many := median(small.processor), median(large.processor)
	b.check("Processor time", "at most 10×", ratio(many, few) <= 10, format, ms(many), ms(few), ratio(many, few))
	few, many = median(small.elapsed), median(large.elapsed)
	b.report("Time, stand-in included", format, ms(many), ms(few), ratio(many, few))

	shown := onTerminal(b, userWithBacklog(b, small.comments).cycle())
	updates := strings.Count(shown, "Reading ")
	b.check("Progress on a terminal", "shown", updates > 1, "%d updates for 1,000", updates)
}

// catchUpTimes collects the times of the first cycle over some number of comments.
type catchUpTimes struct {
	comments           int
	processor, elapsed []time.Duration
}

func (t *catchUpTimes) measure(b *bench) {
	u := userWithBacklog(b, t.comments)
	cmd := u.cycle()
	took, output := timed(u.Shell, cmd)
	if got := strings.Count(output, `"type":"message.`); got != t.comments {
		b.Fatalf("%d of %d messages arrived", got, t.comments)
	}

	t.elapsed = append(t.elapsed, took)
	t.processor = append(t.processor, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
}

// userWithBacklog returns a new agent that has that many unread messages on 20 items, a tenth of them requests.
func userWithBacklog(b *bench, comments int) user {
	w, clock := quietGitHub(b, 48*time.Hour)
	for i := range comments {
		clock.SetBack(time.Hour + time.Duration(comments-i)*5*time.Second)
		kind := "status"
		if i/20%10 == 0 {
			kind = "request"
		}
		w.Comment(peerLogin, 1+i%20, message(agentID, kind, i))
	}

	clock.SetBack(0)
	return newUser(b, w)
}
