package bbtest

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// Result is how a pipeline ends.
type Result string

// The results.
const (
	Successful Result = "SUCCESSFUL"
	Failed     Result = "FAILED"
	Errored    Result = "ERROR"
	Stopped    Result = "STOPPED"
	Expired    Result = "EXPIRED"
)

// Pipeline says what to run. The zero value is a push to the default branch.
type Pipeline struct {
	Branch string
	Tag    string // runs for this tag instead
	Pull   int    // runs for this pull request instead, and reports a status on it
	Custom string // the name of a custom pipeline
	Queued bool   // waits for ResumePipeline
}

const (
	stagePending = "PENDING"
	stageRunning = "RUNNING"
)

type pipeline struct {
	Pipeline
	number             int64
	attempt            int
	commit             string
	stage              string
	result             Result // empty until it ends
	failedSteps        []string
	created, completed time.Time
}

func (p *pipeline) uuid() string { return uuid(fmt.Sprint("pipeline", p.number)) }

// StartPipeline starts a run and returns its build number.
func (w *World) StartPipeline(spec Pipeline) int64 {
	defer w.lock()()
	return w.start(spec)
}

func (w *World) start(spec Pipeline) int64 {
	w.builds++
	p := &pipeline{Pipeline: spec, number: w.builds, attempt: 1, commit: w.base, stage: stageRunning, created: w.clock.Now()}
	p.Branch = cmp.Or(spec.Branch, trunk)
	if spec.Pull != 0 {
		p.Branch, p.commit = w.pull(spec.Pull).branch, w.pull(spec.Pull).head
	}
	if spec.Queued {
		p.stage = stagePending
	}
	w.pipelines = append(w.pipelines, p)
	w.reportPipeline(p)
	return p.number
}

func (w *World) steer(number int64, change func(*pipeline)) {
	defer w.lock()()
	i := slices.IndexFunc(w.pipelines, func(p *pipeline) bool { return p.number == number })
	if i < 0 {
		w.t.Fatalf("bbtest: there is no pipeline %d", number)
		return
	}
	change(w.pipelines[i])
}

// FinishPipeline ends a run. The named steps end with the same result, between
// one that passed and one that was not run.
func (w *World) FinishPipeline(number int64, result Result, failedSteps ...string) {
	w.steer(number, func(p *pipeline) {
		p.result, p.failedSteps, p.completed = result, failedSteps, w.clock.Now()
		w.reportPipeline(p)
	})
}

// PausePipeline makes a run wait at a manual step.
func (w *World) PausePipeline(number int64) {
	w.steer(number, func(p *pipeline) { p.stage = "PAUSED" })
}

// HaltPipeline stalls a run for want of build minutes.
func (w *World) HaltPipeline(number int64) { w.steer(number, func(p *pipeline) { p.stage = "HALTED" }) }

// ResumePipeline sets a queued, paused or halted run going.
func (w *World) ResumePipeline(number int64) {
	w.steer(number, func(p *pipeline) { p.stage = stageRunning })
}

// RerunPipeline runs it again, and returns the build number of the new attempt.
func (w *World) RerunPipeline(number int64) int64 {
	w.steer(number, func(p *pipeline) {
		if w.quirks.RerunIsNewBuild {
			number = w.start(p.Pipeline)
			return
		}
		p.attempt, p.stage, p.result, p.failedSteps = p.attempt+1, stageRunning, "", nil
		w.reportPipeline(p)
	})
	return number
}

// DeletePipeline removes a run. Its number is not used again.
func (w *World) DeletePipeline(number int64) {
	w.steer(number, func(gone *pipeline) {
		w.pipelines = slices.DeleteFunc(w.pipelines, func(p *pipeline) bool { return p == gone })
	})
}

// PipelineURL is the page of a run.
func (w *World) PipelineURL(number int64) string {
	defer w.lock()()
	return w.web("/pipelines/results/%d", number)
}

func (w *World) reportPipeline(p *pipeline) {
	if p.Pull == 0 {
		return
	}
	s := Status{Key: "pipeline:" + p.Custom, Name: fmt.Sprintf("Pipeline #%d for %s", p.number, p.Branch), State: cmp.Or(string(p.result), inProgress)}
	if p.result == Errored || p.result == Expired {
		s.State = string(Failed)
	}
	w.report(w.pull(p.Pull), p.commit, s)
	if w.quirks.StatusPerStep {
		for _, step := range p.failedSteps {
			w.report(w.pull(p.Pull), p.commit, Status{Key: s.Key + ":" + step, Name: step, State: s.State})
		}
	}
}
