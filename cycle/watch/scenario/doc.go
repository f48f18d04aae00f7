// Package scenario holds only tests: watches, subscriptions, feedback, runs and
// timers, through the real engine and adapters, on both stand-ins and a real Gitea.
package scenario
