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
	return w.startPipeline(spec)
}

func (w *World) startPipeline(spec Pipeline) int64 {
	w.lastBuildNumber++
	p := &pipeline{
		Pipeline: spec,
		number:   w.lastBuildNumber,
		attempt:  1,
		commit:   w.baseCommit,
		stage:    stageRunning,
		created:  w.clock.Now(),
	}

	p.Branch = cmp.Or(spec.Branch, defaultBranch)
	if spec.Pull != 0 {
		p.Branch = w.mustPull(spec.Pull).branch
		p.commit = w.mustPull(spec.Pull).head
	}
	if spec.Queued {
		p.stage = stagePending
	}

	w.pipelines = append(w.pipelines, p)
	w.reportPipeline(p)
	return p.number
}

// updatePipeline applies a change to a run. It fails the test if there is no such run.
func (w *World) updatePipeline(number int64, change func(*pipeline)) {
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
	w.updatePipeline(number, func(p *pipeline) {
		p.result = result
		p.failedSteps = failedSteps
		p.completed = w.clock.Now()
		w.reportPipeline(p)
	})
}

// PausePipeline makes a run wait at a manual step.
func (w *World) PausePipeline(number int64) {
	w.updatePipeline(number, func(p *pipeline) { p.stage = "PAUSED" })
}

// HaltPipeline stalls a run, as happens when the build minutes are used up.
func (w *World) HaltPipeline(number int64) {
	w.updatePipeline(number, func(p *pipeline) { p.stage = "HALTED" })
}

// ResumePipeline sets a queued, paused or halted run going.
func (w *World) ResumePipeline(number int64) {
	w.updatePipeline(number, func(p *pipeline) { p.stage = stageRunning })
}

// RerunPipeline runs it again, and returns the build number of the new attempt.
func (w *World) RerunPipeline(number int64) int64 {
	w.updatePipeline(number, func(p *pipeline) {
		if w.quirks.RerunIsNewBuild {
			number = w.startPipeline(p.Pipeline)
			return
		}
		p.attempt++
		p.stage = stageRunning
		p.result = ""
		p.failedSteps = nil
		w.reportPipeline(p)
	})
	return number
}

// DeletePipeline removes a run. Its number is not used again.
func (w *World) DeletePipeline(number int64) {
	w.updatePipeline(number, func(target *pipeline) {
		w.pipelines = slices.DeleteFunc(w.pipelines, func(p *pipeline) bool { return p == target })
	})
}

// PipelineURL returns the URL of a run's page.
func (w *World) PipelineURL(number int64) string {
	defer w.lock()()
	return w.webURL("/pipelines/results/%d", number)
}

// reportPipeline posts the build statuses of a run that is for a pull request.
func (w *World) reportPipeline(p *pipeline) {
	if p.Pull == 0 {
		return
	}
	s := Status{
		Key:   "pipeline:" + p.Custom,
		Name:  fmt.Sprintf("Pipeline #%d for %s", p.number, p.Branch),
		State: cmp.Or(string(p.result), inProgress),
	}
	if p.result == Errored || p.result == Expired {
		s.State = string(Failed)
	}

	w.reportStatus(w.mustPull(p.Pull), p.commit, s)
	if w.quirks.StatusPerStep {
		for _, step := range p.failedSteps {
			w.reportStatus(w.mustPull(p.Pull), p.commit, Status{Key: s.Key + ":" + step, Name: step, State: s.State})
		}
	}
}
