// Package simulation has only tests. They drive the real engine, journal and GitHub
// adapter through random histories full of faults, against the GitHub stand-in.
// There are three kinds of history:
//
//   - Messages of every type, people's comments, watches and deliveries, which are
//     checked against the nine guarantees (steps_test.go).
//   - Requests that pass through questions, claims, handoffs, cancels, stops and
//     deaths, none of which may be left stranded (ownership_test.go).
//   - Pull requests with pushes, checks, reviews and edits, whose notices are checked
//     against a model that is written from the manual (pulls_test.go).
//
// Without flags, a few histories run from fixed seeds. The longer runs are:
//
//	go test ./cycle/simulation -v -long -timeout 1h
//	go test ./cycle/simulation -v -run PullRequest -histories 500
//	go test ./cycle/simulation -v -run Planted -planted
//
// A failure names the guarantee that was broken, or says that a notice was missed,
// repeated or false. It gives the command that repeats the history and prints its trace.
// With -v, a test prints how often it reached each kind of message, notice and fault.
//
// A history has one goroutine, so that a seed repeats it. Two operations overlap
// when one is run from inside the other, at a point where the engine holds no lock
// on the log: after a read of the forge, and in a delivery's Fit or Hand. In the
// second kind it is another agent that acts there, and also while a command sleeps.
package simulation
