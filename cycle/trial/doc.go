// Package trial holds the tests that run real processes of the built program
// against a real Gitea: races for a claim, and cycles that are killed.
//
// They run a few rounds by default. The full figures take some minutes:
//
//	script/test ./cycle/trial -full
package trial
