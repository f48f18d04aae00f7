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
		Help:    "Which items carry messages: prs, issues or both",
		field: func(s *Settings) value {
			return choiceValue{field: &s.Items, choices: []string{"prs", "issues", "both"}}
		},
	},
	{
		Name:  "labels",
		Help:  "Read only items that have all of these labels",
		field: func(s *Settings) value { return listValue{&s.Labels} },
	},
	{
		Name:  "until",
		Help:  "Stop condition: done:ID or closed",
		field: func(s *Settings) value { return stopCondition{&s.Until} },
	},
	{
		Name:    "interval",
		Default: "60s",
		Help:    "Time between polls; up to twice that when quiet",
		field:   func(s *Settings) value { return durationValue{field: &s.Interval, minimum: time.Second} },
	},
	{
		Name:    "overlap",
		Default: "60s",
		Help:    "How far each read goes back before the last one",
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
		Name:  "claim_wait",
		Help:  "How long a write may stay invisible; unset, 30s on GitHub and 1s on Gitea",
		field: func(s *Settings) value { return optionalDuration{durationValue{field: &s.ClaimWait}} },
	},
	{
		Name:    "overdue",
		Default: "1h",
		Help:    "When the sender of an unanswered request is told, and the user of an untouched failure or change request",
		field:   func(s *Settings) value { return durationValue{field: &s.Overdue, minimum: time.Second} },
	},
	{
		Name:    "remind_after",
		Default: "30m",
		Help:    "When an unanswered request is shown again, three times at most",
		field:   func(s *Settings) value { return durationValue{field: &s.RemindAfter, minimum: time.Second} },
	},
	{
		Name:    "max_messages",
		Default: "10",
		Help:    "Messages to one peer on one item in an hour",
		field:   func(s *Settings) value { return countValue{&s.MaxMessages} },
	},
	{
		Name:    "byline",
		Default: "true",
		Help:    "Messages start with a visible line that names sender and recipient",
		field:   func(s *Settings) value { return boolValue{&s.Byline} },
	},

	// Watches.
	{
		Name:    "settle",
		Default: "10s",
		Help:    "How long finished checks, or a doubtful conflict, must hold",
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
		Help:    "Watches and timers of one agent",
		field:   func(s *Settings) value { return countValue{&s.MaxWatches} },
	},
	{
		Name:    "max_machine_watches",
		Default: "200",
		Help:    "Watches, timers and subscriptions of all agents",
		field:   func(s *Settings) value { return countValue{&s.MaxMachineWatches} },
	},
	{
		Name:    "max_subscriptions",
		Default: "20",
		Help:    "Subscriptions of one agent",
		field:   func(s *Settings) value { return countValue{&s.MaxSubscriptions} },
	},

	// Subscriptions.
	{
		Name:    "notify_ci_failure",
		Default: "true",
		Help:    "Subscriptions tell pr.ci.failed",
		field:   func(s *Settings) value { return boolValue{&s.NotifyCIFailure} },
	},
	{
		Name:    "notify_ci_success",
		Default: "false",
		Help:    "Subscriptions tell pr.ci.passed",
		field:   func(s *Settings) value { return boolValue{&s.NotifyCISuccess} },
	},
	{
		Name:    "notify_ci_failing",
		Default: "false",
		Help:    "Subscriptions tell pr.ci.failing, while other checks still run",
		field:   func(s *Settings) value { return boolValue{&s.NotifyCIFailing} },
	},
	{
		Name:    "notify_new_comments",
		Default: "true",
		Help:    "Subscriptions tell pr.new.comment",
		field:   func(s *Settings) value { return boolValue{&s.NotifyComments} },
	},
	{
		Name:    "notify_review_activity",
		Default: "true",
		Help:    "Subscriptions tell approvals and change requests",
		field:   func(s *Settings) value { return boolValue{&s.NotifyReviews} },
	},
	{
		Name:    "notify_merge_conflict",
		Default: "true",
		Help:    "Subscriptions tell a conflict and its end",
		field:   func(s *Settings) value { return boolValue{&s.NotifyConflict} },
	},
	{
		Name:    "notify_blocked",
		Default: "true",
		Help:    "Subscriptions tell pr.blocked and pr.ci.stuck",
		field:   func(s *Settings) value { return boolValue{&s.NotifyBlocked} },
	},
	{
		Name:    "notify_pushed",
		Default: "false",
		Help:    "Subscriptions tell pr.pushed",
		field:   func(s *Settings) value { return boolValue{&s.NotifyPushed} },
	},
	{
		Name:    "notify_merged",
		Default: "true",
		Help:    "Subscriptions tell pr.merged",
		field:   func(s *Settings) value { return boolValue{&s.NotifyMerged} },
	},
	{
		Name:    "notify_closed",
		Default: "true",
		Help:    "Subscriptions tell pr.closed",
		field:   func(s *Settings) value { return boolValue{&s.NotifyClosed} },
	},
	{
		Name:    "quiet_authors",
		Default: defaultQuietAuthors,
		Help:    "Logins whose comments and reviews start no turn",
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
		Help:    "Tell the agent of failed checks and reviews on its pull requests",
		field:   func(s *Settings) value { return boolValue{&s.Feedback} },
	},
	{
		Name:    "event_delivery",
		Default: "prompt",
		Help:    "prompt starts a turn; advisory waits for the next one",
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
		Help:  "Shell command that tells the user of new entries in inbox --user; they are on stdin",
		field: func(s *Settings) value { return stringValue{&s.NotifyCommand} },
	},
	{
		Name:    "max_wakes",
		Default: "12",
		Help:    "Times that serve wakes one agent in an hour",
		field:   func(s *Settings) value { return countValue{&s.MaxWakes} },
	},
}
