package bbext

import (
	"context"
	"strconv"
	"strings"
	"time"

	"gh-monitor/cycle/forge"
)

const (
	// heldAfter is how long a build status must be in progress before its pipeline is read. Most builds
	// end sooner.
	heldAfter = 5 * time.Minute
	// heldRecheck is the shortest gap between two such reads of one pipeline.
	heldRecheck = 10 * time.Minute
)

// heldReasons says, by the stage of a pipeline, why it will not go on by itself.
var heldReasons = map[string]string{
	"PAUSED": "the pipeline is paused until someone starts a manual step, or resumes it",
	"HALTED": "the pipeline is halted; the usual cause is a lack of build minutes",
}

// markHeldChecks changes the pending checks whose pipeline waits for a person to held. A build status
// does not show that. A check stays pending if its pipeline cannot be read.
func (a *adapter) markHeldChecks(
	ctx context.Context, repo forge.Repo, p fetchedPull, statuses []buildStatus, checks []forge.Check,
) {
	latest := latestStatuses(statuses, p.Source.Commit.Hash)
	for i, check := range checks {
		status := latest[check.ID]
		if check.State != forge.CheckPending || p.now.Sub(status.UpdatedOn) < heldAfter {
			continue
		}
		if reason := heldReasons[a.pipelineStage(ctx, repo, status)]; reason != "" {
			checks[i].State = forge.CheckHeld
			checks[i].Reason = reason
		}
	}
}

// pipelineStage returns the stage of the unfinished pipeline that reported a status, or "" if it is unknown.
func (a *adapter) pipelineStage(ctx context.Context, repo forge.Repo, status buildStatus) string {
	const feature = "pipelines"
	_, digits, _ := strings.Cut(buildNumberPrefix.FindString(status.Name), "#")
	number, err := strconv.ParseInt(digits, 10, 64)
	if err != nil || a.featureMissing(feature, repo) {
		return ""
	}

	key := a.cacheKey("stage", repo.Key(), digits, status.UpdatedOn.UTC().String())
	stage, _ := forge.Cached(a.env, key, heldRecheck, func() (string, error) {
		found, _, err := a.readRun(ctx, repo, forge.RunQuery{RunTarget: forge.RunTarget{Run: number}})
		switch {
		case forge.Is(err, forge.LoginNeeded, forge.Forbidden):
			a.markFeatureMissing(feature, repo)
			return "", nil
		case forge.Is(err, forge.NotFound):
			return "", nil
		case err != nil:
			return "", err
		}
		// A fork numbers its own pipelines, so this number may be another commit's here.
		if run := found[0]; !run.State.done() && status.isForCommit(run.Target.Commit.Hash) {
			return run.State.Stage.Name, nil
		}
		return "", nil
	})
	return stage
}
