package bbtest

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// pipelineTime differs from the rest of the API in its zone and its fractions.
func pipelineTime(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.999Z") }

func typed(prefix, name string) object {
	return object{"type": prefix + "_" + strings.ToLower(name), "name": name}
}

func completed(prefix string, result Result) object {
	state, outcome := typed(prefix, "COMPLETED"), typed(prefix+"_completed", string(result))
	if result == Errored {
		outcome["error"] = object{"key": "plan-service.parse-error", "message": "The configuration is not valid."}
	}
	state["result"] = outcome
	return state
}

func (w *World) pipelineState(p *pipeline) object {
	const prefix = "pipeline_state"
	switch {
	case p.result != "":
		return completed(prefix, p.result)
	case p.stage == stagePending && w.quirks.Parsing:
		return typed(prefix, "PARSING")
	case p.stage == stagePending:
		return typed(prefix, stagePending)
	}
	state := typed(prefix, "IN_PROGRESS")
	state["stage"] = typed(prefix+"_in_progress", p.stage)
	return state
}

// selector gives the type as a body spells it and as a filter does, and the pattern.
func (p *pipeline) selector() (inBody, inFilter, pattern string) {
	switch {
	case p.Custom != "":
		return "custom", "CUSTOM", p.Custom
	case p.Pull != 0:
		return "pull-requests", "PULLREQUESTS", "**"
	case p.Tag != "":
		return "tags", "TAG", p.Tag
	}
	return "branches", "BRANCH", p.Branch
}

func (w *World) renderPipeline(p *pipeline) object {
	kind, _, pattern := p.selector()
	target := object{
		"type": "pipeline_ref_target", "commit": object{"type": "commit", "hash": p.commit},
		"selector": object{"type": kind, "pattern": pattern},
	}
	switch {
	case p.Pull != 0:
		target["type"], target["pullrequest"] = "pipeline_pullrequest_target", object{"id": p.Pull}
		target["source"], target["destination"] = p.Branch, trunk
	case p.Tag != "":
		target["ref_type"], target["ref_name"] = "tag", p.Tag
	default:
		target["ref_type"], target["ref_name"] = "branch", p.Branch
	}
	row := object{
		"type": "pipeline", "uuid": p.uuid(), "build_number": p.number, "run_number": p.attempt,
		"state": w.pipelineState(p), "target": target, "trigger": typed("pipeline_trigger", "PUSH"),
		"created_on": pipelineTime(p.created),
	}
	if p.result != "" {
		row["completed_on"] = pipelineTime(p.completed)
	}
	return row
}

// listPipelines filters by plain parameters and, like Bitbucket, ignores `q`.
func (w *World) listPipelines(c call) reply {
	fails := func(parameter, value string) bool { return c.query.Has(parameter) && c.query.Get(parameter) != value }
	rows := slices.DeleteFunc(slices.Clone(w.pipelines), func(p *pipeline) bool {
		_, kind, pattern := p.selector()
		branch := p.Branch
		if p.Pull != 0 || p.Tag != "" {
			branch = ""
		}
		return fails("target.selector.type", kind) || fails("target.selector.pattern", pattern) || fails("target.branch", branch)
	})
	if sort := c.query.Get("sort"); sort == "-created_on" || sort == "" && w.quirks.NewestFirst {
		slices.Reverse(rows)
	}
	return paginate(w, c, 100, rows, w.renderPipeline)
}

func (w *World) withPipeline(c call, answer func(*pipeline) reply) reply {
	id := c.PathValue("pipeline_uuid")
	if strings.Contains(c.RequestURI, "{") {
		return failure(http.StatusBadRequest, "Illegal character in path")
	}
	for _, p := range w.pipelines {
		if id == p.uuid() || id == strconv.FormatInt(p.number, 10) && !w.quirks.NoBuildNumbers {
			return answer(p)
		}
	}
	return failure(http.StatusNotFound, "Pipeline not found")
}

func (w *World) getPipeline(c call) reply {
	return w.withPipeline(c, func(p *pipeline) reply { return found(w.renderPipeline(p)) })
}

func (w *World) listSteps(c call) reply {
	const prefix = "pipeline_step_state"
	return w.withPipeline(c, func(p *pipeline) reply {
		var rows []object
		add := func(name string, state object) {
			row := object{"type": "pipeline_step", "uuid": uuid(fmt.Sprint("step", p.number, len(rows))), "name": name, "state": state}
			if p.result != "" {
				row["completed_on"] = pipelineTime(p.completed)
			}
			if w.quirks.NoStepNames {
				delete(row, "name")
			}
			rows = append(rows, row)
		}
		if p.result == "" {
			add("Prepare", typed(prefix, "IN_PROGRESS"))
		} else {
			add("Prepare", completed(prefix, Successful))
		}
		for _, name := range p.failedSteps {
			add(name, completed(prefix, p.result))
		}
		if len(p.failedSteps) > 0 {
			add("Publish", completed(prefix, "NOT_RUN"))
		}
		return paginate(w, c, 100, rows, func(row object) object { return row })
	})
}
