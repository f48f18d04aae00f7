package cycle

import (
	"context"
	"errors"
	"fmt"

	"gh-monitor/cycle/bus"
	"gh-monitor/cycle/internal/agent"
	"gh-monitor/cycle/internal/inbox"
	"gh-monitor/cycle/internal/messaging"
	"gh-monitor/cycle/internal/store"
	"gh-monitor/cycle/internal/watching"
)

// StopReport is what stopping an agent does, or would do.
type StopReport struct {
	Abandoned []Abandonment `json:"abandoned"`
	Done      []DoneMessage `json:"done"`
	Unlabel   []int         `json:"unlabel"` // items on which the agent no longer holds a label
	Watches   []string      `json:"watches"` // ids of those that end
	LooseEnds []OpenRequest `json:"loose_ends"`
	ForUser   []Entry       `json:"for_user"` // what stays in the user's inbox
}

// Abandonment is a stopping agent's notice to a sender that it will not answer a request.
type Abandonment struct {
	Number int    `json:"number"`
	To     string `json:"to"`
	// Request is the URL of the request, and URL that of the comment that abandons it.
	Request string `json:"request"`
	URL     string `json:"url,omitempty"`
}

// DoneMessage is a done message that a stopping agent posts.
type DoneMessage struct {
	Number int    `json:"number"`
	To     string `json:"to"`
	URL    string `json:"url,omitempty"`
}

// Stop ends the agent's conversations and watches, and archives it. If a thread cannot be read or a message
// cannot be posted, the agent stays active, so that Stop can be run again. With dryRun it only reports what
// it would do.
func (e *Engine) Stop(ctx context.Context, dryRun bool) (report StopReport, err error) {
	a, err := e.open()
	if err != nil {
		return report, err
	}

	a.Log.DryRun = dryRun
	if !dryRun {
		unlock, err := a.LockPolling(ctx)
		if err != nil {
			return report, err
		}
		defer unlock()
	}

	messenger := messaging.New(a)
	plan, err := messenger.PlanStop(ctx)
	if err != nil {
		return report, err
	}

	report, err = e.describeStop(a, plan)
	if err != nil || dryRun {
		return report, err
	}

	for i, request := range plan.Abandon {
		report.Abandoned[i].URL, err = messenger.Abandon(ctx, request)
		if err != nil {
			return report, err
		}
	}

	for i, done := range report.Done {
		report.Done[i].URL, err = messenger.PostDone(ctx, done.Number, done.To)
		if err != nil {
			return report, err
		}
	}

	err = a.Log.Update(ctx, func(tx *store.Tx) error {
		messenger.ReportUnfinishedWork(tx, plan)
		tx.Agent.Archived = true
		report.Watches = watching.EndExplicitWatches(tx)
		plan.QueueLabelRemoval(tx)
		return nil
	})
	if err != nil {
		return report, err
	}

	report.ForUser = e.toEntriesForAgent(waitingForUser(a))
	messenger.RunEffects(ctx, false)
	if !plan.LabelsRemoved(a.View()) {
		return report, errors.New("the agent is archived, but some labels are still on; run `gh monitor stop` again to remove them")
	}
	return report, nil
}

// describeStop returns the report for a plan, before anything has been posted.
func (e *Engine) describeStop(a *agent.Agent, plan messaging.StopPlan) (StopReport, error) {
	v := a.View()
	report := StopReport{
		Unlabel:   plan.Unlabel,
		Watches:   watching.ExplicitWatchIDs(v),
		LooseEnds: openRequests(a),
		ForUser:   e.toEntriesForAgent(waitingForUser(a)),
	}
	for _, request := range plan.Abandon {
		abandonment := Abandonment{Number: request.Number, To: request.From, Request: request.URL}
		report.Abandoned = append(report.Abandoned, abandonment)
	}

	for _, peer := range plan.Finished {
		report.Done = append(report.Done, DoneMessage{Number: peer.Number, To: peer.ID})
	}

	for _, request := range plan.Unrecorded {
		report.LooseEnds = append(report.LooseEnds, openRequestFromMessage(request))
	}

	for _, handoff := range plan.Held {
		held := openRequestFromMessage(handoff)
		held.State = "accepted"
		held.Summary = fmt.Sprintf("#%d is still open, and %s took it over from %s", handoff.Number, a.ID, handoff.From)
		report.LooseEnds = append(report.LooseEnds, held)
	}

	for _, en := range inbox.List(v, inbox.Entry.Actionable) {
		item := openRequestFromEntry(en)
		item.To, item.Summary = a.ID, en.Event.Summary
		report.LooseEnds = append(report.LooseEnds, item)
	}

	// A request that was only acknowledged has a sender who may still be waiting.
	acknowledged, err := inbox.ListWithHistory(v, func(en inbox.Entry) bool {
		return en.IsRequest() && en.Comment != nil && en.Acknowledged() && en.Outcome != string(bus.Taken)
	})
	for _, en := range acknowledged {
		request, known := v.Messages.Get(en.Comment.Key())
		if !known || v.Thread(request.Number).Standing(request, a.ID).Pending() {
			report.LooseEnds = append(report.LooseEnds, openRequestFromEntry(en))
		}
	}
	return report, err
}

// Activate brings back an agent that is archived or has met its stop condition. It always writes to the log,
// which also checks that the log is writable.
func (e *Engine) Activate(ctx context.Context) error {
	a, err := e.open()
	if err != nil {
		return err
	}

	archived := a.View().Agent.Archived
	if archived {
		unlock, err := a.LockPolling(ctx) // for its labels
		if err != nil {
			return err
		}
		defer unlock()
	}

	return a.Log.Update(ctx, func(tx *store.Tx) error {
		if archived {
			messaging.RestoreLabels(tx, a.ID)
		}
		tx.Agent.Archived = false
		tx.Agent.Started = tx.Now
		tx.Agent.Stopped, tx.Agent.DoneFrom = "", ""
		if tx.Agent.RepoID == "" {
			tx.Agent.RepoID = e.Agent.Repository.ID
		}
		return nil
	})
}

// Archived reports whether the agent has been stopped or retired. It reads only the log.
func (e *Engine) Archived() bool {
	a, err := e.open()
	return err == nil && a.View().Agent.Archived
}
