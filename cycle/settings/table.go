package settings

import "time"

// MinOverlap is the least overlap that covers timestamps in whole seconds.
const MinOverlap = 5 * time.Second

// defaultQuietAuthors are the common bots that post deploy previews and coverage reports.
const defaultQuietAuthors = "vercel[bot],netlify[bot],cloudflare-workers-and-pages[bot],render[bot],railway-app[bot]," +
	"codecov[bot],codecov-commenter,coveralls"

// Table lists every setting.
var Table = []Setting{
	// Which comments are read, and when.
	{
		Name:    "items",
		Default: "both",
		Help:    "Where messages are read: prs, issues or both",
		field: func(s *Settings) value {
			return choiceValue{field: &s.Items, choices: []string{"prs", "issues", "both"}}
		},
	},
	{
		Name:  "labels",
		Help:  "Read only issues and pull requests that have all of these labels",
		field: func(s *Settings) value { return listValue{&s.Labels} },
	},
	{
		Name:  "until",
		Help:  "When to stop: done:ID once that agent sends done, or closed once all that is read has closed",
		field: func(s *Settings) value { return stopCondition{&s.Until} },
	},
	{
		Name:    "interval",
		Default: "60s",
		Help:    "Time between polls; it grows to twice that while nothing happens",
		field:   func(s *Settings) value { return durationValue{field: &s.Interval, minimum: time.Second} },
	},
	{
		Name:    "overlap",
		Default: "60s",
		Help:    "How far each poll reaches back before the previous one, to catch comments that appear late",
		field:   func(s *Settings) value { return durationValue{field: &s.Overlap, minimum: MinOverlap} },
	},
	{
		Name:    "since",
		Default: "7d",
		Help:    "How far the first cycle looks back",
		field:   func(s *Settings) value { return durationValue{field: &s.Since} },
	},

	// Messages.
	{
		Name: "claim_wait",
		Help: "How long claim, and the retry of a post, wait for new comments to show; " +
			"if unset, 30s on GitHub and 1s on Gitea",
		field: func(s *Settings) value { return optionalDuration{durationValue{field: &s.ClaimWait}} },
	},
	{
		Name:    "overdue",
		Default: "1h",
		Help: "How long until an unanswered request is reported to its sender, " +
			"and a neglected failure or change request to you",
		field: func(s *Settings) value { return durationValue{field: &s.Overdue, minimum: time.Second} },
	},
	{
		Name:    "remind_after",
		Default: "30m",
		Help:    "How long until the agent is reminded of an unanswered request, three times at most",
		field:   func(s *Settings) value { return durationValue{field: &s.RemindAfter, minimum: time.Second} },
	},
	{
		Name:    "max_messages",
		Default: "10",
		Help:    "Most messages in an hour to one recipient on one issue or pull request",
		field:   func(s *Settings) value { return countValue{&s.MaxMessages} },
	},
	{
		Name:    "byline",
		Default: "true",
		Help:    "Start each message with a visible line that names its sender and recipient",
		field:   func(s *Settings) value { return boolValue{&s.Byline} },
	},

	// Watches.
	{
		Name:    "settle",
		Default: "10s",
		Help:    "How long finished checks, or an uncertain conflict, must stay unchanged before they are reported",
		field:   func(s *Settings) value { return durationValue{field: &s.Settle} },
	},
	{
		Name:    "stuck_after",
		Default: "10m",
		Help:    "How long to wait for checks that do not start",
		field:   func(s *Settings) value { return durationValue{field: &s.StuckAfter} },
	},
	{
		Name:    "max_watches",
		Default: "20",
		Help:    "Most watches and timers for one agent",
		field:   func(s *Settings) value { return countValue{&s.MaxWatches} },
	},
	{
		Name:    "max_machine_watches",
		Default: "200",
		Help:    "Most watches, timers and subscriptions for all agents together",
		field:   func(s *Settings) value { return countValue{&s.MaxMachineWatches} },
	},
	{
		Name:    "max_subscriptions",
		Default: "20",
		Help:    "Most subscriptions for one agent",
		field:   func(s *Settings) value { return countValue{&s.MaxSubscriptions} },
	},

	// Subscriptions.
	{
		Name:    "notify_ci_failure",
		Default: "true",
		Help:    "Subscriptions report failed checks (pr.ci.failed)",
		field:   func(s *Settings) value { return boolValue{&s.NotifyCIFailure} },
	},
	{
		Name:    "notify_ci_success",
		Default: "false",
		Help:    "Subscriptions report that all checks passed (pr.ci.passed)",
		field:   func(s *Settings) value { return boolValue{&s.NotifyCISuccess} },
	},
	{
		Name:    "notify_ci_failing",
		Default: "false",
		Help:    "Subscriptions report a failure while other checks still run (pr.ci.failing)",
		field:   func(s *Settings) value { return boolValue{&s.NotifyCIFailing} },
	},
	{
		Name:    "notify_new_comments",
		Default: "true",
		Help:    "Subscriptions report new comments (pr.new.comment)",
		field:   func(s *Settings) value { return boolValue{&s.NotifyComments} },
	},
	{
		Name:    "notify_review_activity",
		Default: "true",
		Help:    "Subscriptions report approvals and change requests",
		field:   func(s *Settings) value { return boolValue{&s.NotifyReviews} },
	},
	{
		Name:    "notify_merge_conflict",
		Default: "true",
		Help:    "Subscriptions report a merge conflict, and when it is resolved",
		field:   func(s *Settings) value { return boolValue{&s.NotifyConflict} },
	},
	{
		Name:    "notify_blocked",
		Default: "true",
		Help:    "Subscriptions report what blocks the merge (pr.blocked) and stuck checks (pr.ci.stuck)",
		field:   func(s *Settings) value { return boolValue{&s.NotifyBlocked} },
	},
	{
		Name:    "notify_pushed",
		Default: "false",
		Help:    "Subscriptions report pushes (pr.pushed)",
		field:   func(s *Settings) value { return boolValue{&s.NotifyPushed} },
	},
	{
		Name:    "notify_merged",
		Default: "true",
		Help:    "Subscriptions report the merge (pr.merged)",
		field:   func(s *Settings) value { return boolValue{&s.NotifyMerged} },
	},
	{
		Name:    "notify_closed",
		Default: "true",
		Help:    "Subscriptions report a close without a merge (pr.closed)",
		field:   func(s *Settings) value { return boolValue{&s.NotifyClosed} },
	},
	{
		Name:    "quiet_authors",
		Default: defaultQuietAuthors,
		Help:    "Logins whose comments and reviews are delivered, but never wake the agent",
		field:   func(s *Settings) value { return loginList{listValue{&s.QuietAuthors}} },
	},
	{
		Name:    "auto_unsubscribe_on_merge",
		Default: "true",
		Help:    "A merge ends a subscription",
		field:   func(s *Settings) value { return boolValue{&s.EndOnMerge} },
	},
	{
		Name:    "auto_unsubscribe_on_close",
		Default: "true",
		Help:    "Closing ends a subscription",
		field:   func(s *Settings) value { return boolValue{&s.EndOnClose} },
	},
	{
		Name:    "auto_subscribe_on_pr_create",
		Default: "true",
		Help:    "The hook subscribes to a pull request that the agent opens",
		field:   func(s *Settings) value { return boolValue{&s.AutoSubscribe} },
	},

	// Feedback and delivery.
	{
		Name:    "feedback",
		Default: "false",
		Help:    "Report failed checks and reviews on the agent's pull requests, without a subscription",
		field:   func(s *Settings) value { return boolValue{&s.Feedback} },
	},
	{
		Name:    "event_delivery",
		Default: "prompt",
		Help:    "How events reach a session: prompt starts a turn, and advisory waits for your next prompt",
		field: func(s *Settings) value {
			return choiceValue{field: &s.EventDelivery, choices: []string{"prompt", "advisory"}}
		},
	},
	{
		Name:  "wake_command",
		Help:  "Shell command with which serve wakes the agent; events are on stdin",
		field: func(s *Settings) value { return stringValue{&s.WakeCommand} },
	},
	{
		Name:  "notify_command",
		Help:  "Shell command that notifies you of new entries in inbox --user; they are on stdin",
		field: func(s *Settings) value { return stringValue{&s.NotifyCommand} },
	},
	{
		Name:    "max_wakes",
		Default: "12",
		Help:    "Most times in an hour that serve wakes one agent",
		field:   func(s *Settings) value { return countValue{&s.MaxWakes} },
	},
}
