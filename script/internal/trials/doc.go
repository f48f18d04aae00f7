// Package trials holds the tests that script/test-harness runs: each real harness,
// wired by setup, against a stub model and a real Gitea. They have the build tag
// harness, so that nothing starts a harness outside that script's isolation.
package trials
