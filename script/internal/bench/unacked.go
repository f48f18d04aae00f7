package main

import (
	"fmt"
	"strings"
	"time"
)

// neverAcks compares an agent that leaves every comment open with one that acknowledges each.
func neverAcks(b *bench) {
	const comments = 1000
	w, clock := quietGitHub(b, 4*time.Hour)
	clock.SetBack(3 * time.Hour)
	neverAcking, acking := newUser(b, w).caughtUp(), newUser(b, w).caughtUp()
	neverAcking.Run("subscribe", "1")
	acking.Run("subscribe", "1")

	clock.SetBack(2 * time.Hour)
	for i := range comments {
		w.Comment(peerLogin, 1, fmt.Sprint(i, strings.Repeat(" A remark.", 100)))
	}
	ids := strings.Fields(acking.Run("cycle", "--jq", ".id"))
	delivered := strings.Count(neverAcking.Run("cycle"), "pr.new.comment")
	if delivered != comments || len(ids) != comments {
		b.Fatalf("%d and %d of %d comments arrived", delivered, len(ids), comments)
	}
	acking.Run(append([]string{"ack"}, ids...)...)
	clock.SetBack(0)

	requests := func(u user) int {
		u.caughtUp()
		before := w.Requests()
		b.idleRun(u.Shell, u.cycle)()
		return w.Requests() - before
	}
	open, acked := requests(neverAcking), requests(acking)
	b.check("Requests in an idle cycle", "the same", open == acked, "%d; with acks %d", open, acked)

	medians := b.compare(b.idleRun(neverAcking.Shell, neverAcking.cycle), b.idleRun(acking.Shell, acking.cycle))
	slowdown := ratio(medians[0], medians[1])
	b.check("Idle cycle", "at most 1.5×", slowdown <= 1.5,
		"%s; with acks %s; %.2f×", ms(medians[0]), ms(medians[1]), slowdown)
}
